// usage: throughput LAUNCHES SIZE    Times matrix products, for scripts/benchmark.py.
#include "harness.h"

#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

int main(int argc, char** argv) {
    CHECK(argc != 3);
    const long launches = strtol(argv[1], NULL, 10);
    const size_t size = strtoul(argv[2], NULL, 10);
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(read_file("throughput.cl", NULL), ""), "square");
    float* zeroes = calloc(size * size, sizeof(float));
    cl_mem in = make_buffer(0, size * size * sizeof(float), zeroes);
    cl_mem out = make_buffer(0, size * size * sizeof(float), zeroes);
    free(zeroes);

    double start = 0;
    // Launch 0 is not timed, since the vendor compiles the kernel then.
    for (long launch = 0; launch <= launches; ++launch) {
        SET_ARGUMENT(kernel, 0, cl_mem, in);
        SET_ARGUMENT(kernel, 1, cl_mem, out);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){size, size}, NULL, 0, NULL,
                                     NULL));
        if (launch % 100 == 0 || launch == launches) {
            CHECK(clFinish(queue));
            start = launch == 0 ? now() : start;
        }
    }
    printf("seconds %f\n", now() - start);
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseMemObject(out));
    return 0;
}
