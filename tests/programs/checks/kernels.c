// usage: kernels FILE OPTIONS [KERNEL...]
// Launches each kernel, or all that the file has, on 64 work-items in groups of 16. A kernel takes
// three buffers of 64 ints: `a` holds its indices, `b` zeroes, and `fresh` was never written.
#include "../opencl/harness.h"

enum { items = 64, group = 16, max_kernels = 128 };

static void launch(cl_command_queue queue, cl_kernel kernel) {
    int indices[items];
    int zeroes[items] = {0};
    for (int index = 0; index < items; ++index) {
        indices[index] = index;
    }
    cl_mem a = make_buffer(CL_MEM_READ_WRITE, sizeof indices, indices);
    cl_mem b = make_buffer(CL_MEM_READ_WRITE, sizeof zeroes, zeroes);
    cl_mem fresh = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof zeroes, NULL, NULL); // @fresh
    SET_ARGUMENT(kernel, 0, cl_mem, a);
    SET_ARGUMENT(kernel, 1, cl_mem, b);
    SET_ARGUMENT(kernel, 2, cl_mem, fresh);
    const size_t sizes[] = {items, group};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &sizes[0], &sizes[1], 0, NULL, NULL));
    char name[64];
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
    show(queue, name, b, 4);
    clReleaseMemObject(a);
    clReleaseMemObject(b);
    clReleaseMemObject(fresh);
}

int main(int argc, char** argv) {
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file(argv[1], NULL), argv[2]);
    cl_kernel kernels[max_kernels];
    cl_uint count = 0;
    for (int index = 3; index < argc; ++index) {
        if (strcmp(argv[index], "gpu") != 0) {
            kernels[count++] = make_kernel(program, argv[index]);
        }
    }
    if (count == 0) {
        CHECK(clCreateKernelsInProgram(program, max_kernels, kernels, &count));
    }
    for (cl_uint index = 0; index < count; ++index) {
        launch(queue, kernels[index]);
    }
    return 0;
}
