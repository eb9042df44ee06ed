// Has memory of each kind on the device, for gdb to show from the host's code.
#include "harness.h"

static const char* source =
    "kernel void scale(global float* numbers, global short* shared, read_only image2d_t picture) "
    "{\n"
    "    const int i = get_global_id(0);\n"
    "    numbers[i] *= 2;\n"
    "    shared[i] = 255 * read_imagef(picture, (int2)(i % 2, i / 2)).x + 0.5f;\n"
    "}\n";

int main(int argc, char** argv) {
    (void)argc;
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    float start[4] = {0.5F, 1, 1.5F, 2};
    unsigned char pixels[4][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}, {13, 14, 15, 255}};
    cl_mem data = make_buffer(CL_MEM_HOST_NO_ACCESS, sizeof start, start);
    cl_mem unused = make_buffer(0, sizeof start, start);
    cl_mem gone = make_buffer(0, sizeof start, start);
    cl_mem image = clCreateImage(
        context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2},
        pixels, NULL);
    short* reds = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * sizeof *reds, 0);

    cl_kernel scale = make_kernel(build_source(source, ""), "scale");
    SET_ARGUMENT(scale, 0, cl_mem, data);
    CHECK(clSetKernelArgSVMPointer(scale, 1, reds));
    SET_ARGUMENT(scale, 2, cl_mem, image);
    CHECK(clEnqueueNDRangeKernel(queue, scale, 1, NULL, (size_t[]){4}, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(gone));
    float* mapped = clEnqueueMapBuffer(queue, unused, CL_TRUE, CL_MAP_WRITE, sizeof(float),
                                       sizeof(float), 0, NULL, NULL, NULL);
    *mapped = 7;
    CHECK(clEnqueueUnmapMemObject(queue, unused, mapped, 0, NULL, NULL)); // @mapped
    show(queue, "bits", unused, 1);
    return 0;
}
