// usage: large_source BYTES    Pads phases.cl with spaces to that size, and launches `fill`.
#include "../opencl/harness.h"

int main(int argc, char** argv) {
    size_t length = 0;
    const char* text = read_file("phases.cl", &length);
    const size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    char* padded = size >= length ? calloc(size + 1, 1) : NULL;
    if (padded == NULL) {
        return 2;
    }
    memset(padded, ' ', size);
    memcpy(padded, text, length);

    open_device(argv + argc);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(padded, ""), "fill");
    free(padded);
    const size_t items = 1;
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(int), NULL, NULL);
    SET_ARGUMENT(kernel, 0, cl_mem, data);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    int result = 0;
    CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
    clReleaseMemObject(data);
    printf("out: %d\n", result);
    return 0;
}
