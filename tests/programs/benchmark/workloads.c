// usage: workloads FILE KERNEL SCALE ROUNDS
// Prints the least CPU and wall seconds that a launch took, and a checksum of its result. At scale
// 1 a launch takes PoCL some milliseconds. The first launch, which compiles, does not count.
#include "../opencl/harness.h"
#include "shapes.h"

int main(int argc, char** argv) {
    CHECK(argc < 5);
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(read_file(argv[1], NULL), ""), argv[2]);
    const Shape shape = shape_of(argv[2], strtod(argv[3], NULL));
    const size_t bytes = shape.elements * sizeof(float);
    float* values = malloc(bytes);
    int* indices = malloc(bytes);
    make_data(shape, values, indices);
    cl_mem buffers[] = {make_buffer(CL_MEM_READ_WRITE, bytes, values),
                        make_buffer(CL_MEM_READ_WRITE, bytes, indices),
                        clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL)};
    for (int index = 0; index < 3; ++index) {
        SET_ARGUMENT(kernel, index, cl_mem, buffers[index]);
    }
    SET_ARGUMENT(kernel, 3, int, shape.n);

    const int square = shape.items != (size_t)shape.n;
    const size_t global[] = {shape.n, shape.n};
    const size_t local[] = {square ? 16 : group, 16};
    Times least = {INFINITY, INFINITY};
    for (long round = strtol(argv[4], NULL, 10), first = round; round >= 0; --round) {
        CHECK(clEnqueueFillBuffer(queue, buffers[2], &(int){0}, sizeof(int), 0, bytes, 0, NULL,
                                  NULL));
        CHECK(clFinish(queue));
        const Times start = now();
        CHECK(clEnqueueNDRangeKernel(queue, kernel, square ? 2 : 1, NULL, global, local, 0, NULL,
                                     NULL));
        CHECK(clFinish(queue));
        if (round != first || first == 0) {
            least = least_since(start, least);
        }
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, values, 0, NULL, NULL));
    print_result(argv[2], shape, values, least);
    for (int index = 0; index < 3; ++index) {
        clReleaseMemObject(buffers[index]);
    }
    free(values);
    free(indices);
    return 0;
}
