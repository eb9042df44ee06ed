// Launches one work-item with OpenCL 1's clEnqueueTask.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "harness.h"

int main(int argc, char** argv) {
    open_device(argv + argc);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel =
        make_kernel(build_source(read_file("reduce.cl", NULL), "-D GROUP=8"), "unused");
    int value = 0;
    cl_mem out = make_buffer(CL_MEM_READ_WRITE, sizeof value, &value);
    SET_ARGUMENT(kernel, 0, cl_mem, out);
    const cl_int status = clEnqueueTask(queue, kernel, 0, NULL, NULL); // @task
    CHECK(status);
    show(queue, "out", out, 1);
    return 0;
}
