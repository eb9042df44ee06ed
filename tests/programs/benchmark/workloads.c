// usage: workloads FILE KERNEL SCALE ROUNDS
// Prints the least CPU and wall seconds that a launch took, and a checksum of its result. At scale
// 1 a launch takes PoCL some milliseconds. The first launch, which compiles, does not count.
#include "../opencl/harness.h"

#include <math.h>
#include <time.h>

enum { group = 256 };

typedef struct {
    int n;
    size_t items;
    size_t elements;
} Shape;

static int whole_groups(double count, int multiple) {
    return (int)fmax(1, round(count / multiple)) * multiple;
}

/// The work grows in step with `scale`.
static Shape shape_of(const char* kernel, double scale) {
    if (strcmp(kernel, "product") == 0 || strcmp(kernel, "stencil") == 0) {
        const int n = whole_groups(kernel[0] == 'p' ? 256 * cbrt(scale) : 2048 * sqrt(scale), 16);
        return (Shape){n, (size_t)n * n, (size_t)n * n};
    }
    if (strcmp(kernel, "sparse") == 0) {
        const int rows = whole_groups(262144 * scale, group);
        return (Shape){rows, rows, (size_t)16 * rows};
    }
    if (strcmp(kernel, "bodies") == 0) {
        const int count = whole_groups(2048 * sqrt(scale), group);
        return (Shape){count, count, (size_t)3 * count};
    }
    const int count = whole_groups(2097152 * scale, group);
    return (Shape){count, count, count};
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

int main(int argc, char** argv) {
    CHECK(argc < 5);
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(read_file(argv[1], NULL), ""), argv[2]);
    const Shape shape = shape_of(argv[2], strtod(argv[3], NULL));
    const size_t bytes = shape.elements * sizeof(float);
    float* values = malloc(bytes);
    int* indices = malloc(bytes);
    unsigned state = 1;
    for (size_t at = 0; at < shape.elements; ++at) {
        state = (state * 1664525) + 1013904223;
        values[at] = (float)(state >> 28);
        indices[at] = (int)(state >> 8);
    }
    cl_mem buffers[] = {make_buffer(CL_MEM_READ_WRITE, bytes, values),
                        make_buffer(CL_MEM_READ_WRITE, bytes, indices),
                        clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL)};
    for (int index = 0; index < 3; ++index) {
        SET_ARGUMENT(kernel, index, cl_mem, buffers[index]);
    }
    SET_ARGUMENT(kernel, 3, int, shape.n);

    double least[2] = {INFINITY, INFINITY};
    for (long round = strtol(argv[4], NULL, 10), first = round; round >= 0; --round) {
        CHECK(clEnqueueFillBuffer(queue, buffers[2], &(int){0}, sizeof(int), 0, bytes, 0, NULL,
                                  NULL));
        CHECK(clFinish(queue));
        const double start[2] = {seconds(CLOCK_PROCESS_CPUTIME_ID), seconds(CLOCK_MONOTONIC)};
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &shape.items, &(size_t){group}, 0,
                                     NULL, NULL));
        CHECK(clFinish(queue));
        if (round != first || first == 0) {
            least[0] = fmin(least[0], seconds(CLOCK_PROCESS_CPUTIME_ID) - start[0]);
            least[1] = fmin(least[1], seconds(CLOCK_MONOTONIC) - start[1]);
        }
    }
    const int counts = strcmp(argv[2], "histogram") == 0;
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes,
                              counts ? (void*)indices : values, 0, NULL, NULL));
    double checksum = 0;
    for (size_t at = 0; at < shape.elements; ++at) {
        checksum += (double)(1 + (at % 7)) * (counts ? indices[at] : fabs((double)values[at]));
    }
    printf("cpu %g wall %g checksum %.9g\n", least[0], least[1], checksum);
    for (int index = 0; index < 3; ++index) {
        clReleaseMemObject(buffers[index]);
    }
    free(values);
    free(indices);
    return 0;
}
