// usage: launches [gpu] KERNEL...
// Launches these kernels of variables.cl in turn. After each, it prints their buffer and the number
// of sub-groups that the runtime promises for 64 work-items.
#include "../opencl/harness.h"

int main(int argc, char** argv) {
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    const char* options = has_argument(argv, "gpu") ? "-cl-std=CL2.0 -DON_GPU" : "-cl-std=CL2.0";
    cl_program program = build_source(read_file("variables.cl", NULL), options);
    int zeroes[4] = {0};
    cl_mem out = make_buffer(CL_MEM_READ_WRITE, sizeof zeroes, zeroes);
    for (int index = 1 + has_argument(argv, "gpu"); index < argc; ++index) {
        cl_kernel kernel = make_kernel(program, argv[index]);
        SET_ARGUMENT(kernel, 0, cl_mem, out);
        CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
        show(queue, argv[index], out, 4);
        const size_t items = 64;
        size_t count = 0;
        CHECK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
                                      sizeof items, &items, sizeof count, &count, NULL));
        printf("sub-groups: %zu\n", count);
        fflush(stdout);
        clReleaseKernel(kernel);
    }
    clReleaseMemObject(out);
    return 0;
}
