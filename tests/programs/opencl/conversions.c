// usage: conversions FILE [gpu]
// Prints what the device makes of numbers that do not fit the integer that they are converted to.
#include "harness.h"

#include <math.h>

static const double inputs[] = {-1.75, 300,  -300,  70000, -70000,   3e9,       -3e9,
                                5e9,   1e19, -1e19, 1e30,  INFINITY, -INFINITY, NAN};
static const char* const sources[] = {"float", "double"};
static const char* const targets[] = {"char", "uchar", "short", "ushort",
                                      "int",  "uint",  "long",  "ulong"};
static const char* const ways[] = {"cast", "convert", "convert_rte", "vector"};

enum { count = sizeof inputs / sizeof *inputs, rows = 2 * 8 * 4 };

int main(int argc, char** argv) {
    CHECK(argc < 2);
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(read_file(argv[1], NULL), ""), "convert");
    float floats[4 * count];
    double doubles[4 * count];
    for (size_t index = 0; index < sizeof floats / sizeof *floats; ++index) {
        doubles[index] = inputs[index / 4];
        floats[index] = (float)doubles[index];
    }
    static cl_long results[rows][count];
    cl_mem buffers[] = {make_buffer(CL_MEM_READ_ONLY, sizeof floats, floats),
                        make_buffer(CL_MEM_READ_ONLY, sizeof doubles, doubles),
                        make_buffer(CL_MEM_READ_WRITE, sizeof results, results)};
    for (cl_uint index = 0; index < 3; ++index) {
        SET_ARGUMENT(kernel, index, cl_mem, buffers[index]);
    }
    const size_t sizes[] = {count, 1};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &sizes[0], &sizes[1], 0, NULL, NULL));
    CHECK(
        clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    for (size_t index = 0; index < 3; ++index) {
        clReleaseMemObject(buffers[index]);
    }

    printf("inputs:");
    for (size_t index = 0; index < count; ++index) {
        printf(" %g", inputs[index]);
    }
    for (size_t row = 0; row < rows; ++row) {
        const char* target = targets[row / 4 % 8];
        printf("\n%s to %s by %s:", sources[row / 32], target, ways[row % 4]);
        for (size_t index = 0; index < count; ++index) {
            printf(target[0] == 'u' ? " %lu" : " %ld", results[row][index]);
        }
    }
    printf("\n");
    return 0;
}
