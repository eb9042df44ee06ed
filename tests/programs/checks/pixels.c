// usage: pixels FILE [bug]
// Writes an image of 4 by 2 pixels with each command that can, and leaves out the last pixel if
// `bug` is set. A kernel then uses every pixel.
#include "../opencl/harness.h"

static cl_mem make_image(void) {
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    return clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
}

int main(int argc, char** argv) {
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(read_file(argv[1], NULL), ""), "brighten");
    cl_mem in = make_image();
    cl_mem out = make_image();
    static float pixels[4][4];
    cl_mem buffer = make_buffer(CL_MEM_READ_WRITE, sizeof pixels, pixels);
    const size_t one[] = {1, 1, 1};
    const size_t corner[] = {0, 0, 0};
    size_t pitch = 0;

    CHECK(clEnqueueWriteImage(queue, in, CL_TRUE, corner, (size_t[]){4, 1, 1}, 0, 0, pixels, 0, NULL, NULL));
    CHECK(clEnqueueFillImage(queue, in, pixels, (size_t[]){0, 1, 0}, one, 0, NULL, NULL));
    CHECK(clEnqueueCopyBufferToImage(queue, buffer, in, 0, (size_t[]){1, 1, 0}, one, 0, NULL, NULL));
    float* mapped = clEnqueueMapImage(queue, in, CL_TRUE, CL_MAP_WRITE, (size_t[]){2, 1, 0}, one, &pitch, NULL, 0, NULL, NULL, NULL);
    memcpy(mapped, pixels, sizeof pixels[0]);
    CHECK(clEnqueueUnmapMemObject(queue, in, mapped, 0, NULL, NULL));
    if (!has_argument(argv, "bug")) {
        CHECK(clEnqueueCopyImage(queue, in, in, corner, (size_t[]){3, 1, 0}, one, 0, NULL, NULL));
    }

    // The second launch reads what the first has written.
    for (int turn = 0; turn < 2; ++turn) {
        SET_ARGUMENT(kernel, turn, cl_mem, in);
        SET_ARGUMENT(kernel, 1 - turn, cl_mem, out);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){4, 2}, NULL, 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseMemObject(buffer);
    return argc > 1 ? 0 : 2;
}
