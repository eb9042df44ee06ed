// Uploads some numbers, squares them, and prints the running sums of the squares.
#include "harness.h"

int main(int argc, char** argv) {
    open_device(argv + argc - 1);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("scan.cl", NULL), "");
    const int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    const size_t count = 8;
    cl_mem buffers[3];
    for (int index = 0; index < 3; ++index) {
        buffers[index] = clCreateBuffer(context, CL_MEM_READ_WRITE, 2 * sizeof numbers, NULL, NULL);
    }
    cl_mem in = buffers[0];
    CHECK(clEnqueueWriteBuffer(queue, in, 1, 0, sizeof numbers, numbers, 0, 0, 0)); // @upload
    const char* names[2] = {"square", "scan"};
    for (cl_uint step = 0; step < 2; ++step) {
        cl_kernel kernel = make_kernel(program, names[step]);
        for (cl_uint index = 0; index < step + 2; ++index) {
            SET_ARGUMENT(kernel, index, cl_mem, buffers[index]);
        }
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &count, 0, NULL, NULL));
    }
    show(queue, "sums", buffers[2], count);
    return 0;
}
