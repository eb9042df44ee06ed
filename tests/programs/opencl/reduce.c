// usage: reduce [gpu] [twice]    Runs reduce.cl from the working directory.
#include "harness.h"

enum { count = 16, group = 8 };

typedef struct {
    cl_int scale;
    cl_float bias;
} Settings;

static void launch(cl_command_queue queue, cl_kernel kernel, int round) {
    const size_t all = count;
    const size_t local = group;
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, 0, &all, &local, 0, 0, 0); // @enqueue
    CHECK(status);
    printf("launched %d\n", round); // @launched
}

int main(int argc, char** argv) {
    open_device(argv);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("reduce.cl", NULL), "-D GROUP=8");
    cl_kernel kernel = make_kernel(program, "reduce");

    int values[count];
    for (int index = 0; index < count; ++index) {
        values[index] = 100 + index;
    }
    const Settings settings = {3, 0.5F};
    cl_mem out = make_buffer(CL_MEM_WRITE_ONLY, sizeof values, values);
    SET_ARGUMENT(kernel, 0, cl_mem, make_buffer(CL_MEM_READ_ONLY, sizeof values, values));
    SET_ARGUMENT(kernel, 1, cl_mem, out);
    CHECK(clSetKernelArg(kernel, 2, group * sizeof(int), NULL));
    SET_ARGUMENT(kernel, 3, Settings, settings);

    const int rounds = argc > 1 && has_argument(argv, "twice") ? 2 : 1;
    for (int round = 1; round <= rounds; ++round) {
        launch(queue, kernel, round); // @launch
        show(queue, "sums", out, count / group);
    }
    return 0; // @return
}
