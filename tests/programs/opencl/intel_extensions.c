// Uses extensions of Intel's GPU driver that the agent has no hooks for. An argument says which.
#include "harness.h"

typedef cl_int (*CountLaunch)(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*,
                              const size_t*, cl_uint, const cl_event*, cl_event*);
typedef cl_int (*VerifyMemory)(cl_command_queue, const void*, const void*, size_t, cl_uint);

static void* extension(const char* name) {
    cl_platform_id platform = NULL;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void*)&platform,
                          NULL));
    return clGetExtensionFunctionAddressForPlatform(platform, name);
}

int main(int argc, char** argv) {
    const size_t size = 16;
    const size_t one = 1;
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file(argv[argc - 1], NULL), "");
    cl_mem middle = clCreateBuffer(context, 0, size * sizeof(int), NULL, NULL);
    cl_kernel produce = make_kernel(program, "produce");
    SET_ARGUMENT(produce, 0, cl_mem, middle);
    SET_ARGUMENT(produce, 1, int, 0);
    if (has_argument(argv, "count")) {
        CHECK(((CountLaunch)extension("clEnqueueNDCountKernelINTEL"))(queue, produce, 1, NULL, &one,
                                                                      &size, 0, NULL, NULL));
    } else {
        CHECK(clEnqueueNDRangeKernel(queue, produce, 1, NULL, &size, NULL, 0, NULL, NULL));
        // A size of 0 is an error, which shows that the arguments arrive.
        printf("status %d\n",
               ((VerifyMemory)extension("clEnqueueVerifyMemoryINTEL"))(queue, &one, &one, 0, 0));
    }
    cl_kernel consume = make_kernel(program, "consume");
    SET_ARGUMENT(consume, 0, cl_mem, middle);
    SET_ARGUMENT(consume, 1, cl_mem, middle);
    CHECK(clEnqueueNDRangeKernel(queue, consume, 1, NULL, &size, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    clReleaseMemObject(middle);
    return 0;
}
