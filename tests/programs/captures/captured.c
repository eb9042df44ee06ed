// Launches kernels with every kind of argument that a capture has to hold. With "faults", the last
// two launches use a freed allocation and an unwritten part of a buffer.
#include "../opencl/harness.h"

enum { items = 8, upper_start = 256, ints = 512 };

static cl_command_queue queue;

static void launch(cl_kernel kernel, size_t global, size_t local) {
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void mix_twice(cl_program program) {
    int numbers[ints];
    for (int index = 0; index < ints; ++index) {
        numbers[index] = index;
    }
    float pixels[2][4][4] = {{{0}}, {{10}, {11}, {12}, {13}}};
    cl_float2 pairs[items] = {0};
    cl_mem whole = make_buffer(CL_MEM_READ_WRITE, sizeof numbers, numbers);
    const cl_buffer_region region = {upper_start * sizeof(int), items * sizeof(int)};
    cl_mem upper = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 4, 2};
    cl_mem picture = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format,
                                   &shape, pixels, NULL);
    cl_sampler sampler =
        clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_mem out = make_buffer(CL_MEM_READ_WRITE, sizeof pairs, pairs);
    const struct {
        int by;
        float gain;
    } step = {100, 0.5F};
    cl_kernel kernel = make_kernel(program, "mix_all");
    SET_ARGUMENT(kernel, 0, cl_mem, whole);
    SET_ARGUMENT(kernel, 1, cl_mem, upper);
    SET_ARGUMENT(kernel, 2, cl_mem, whole);
    SET_ARGUMENT(kernel, 3, cl_mem, picture);
    SET_ARGUMENT(kernel, 4, cl_sampler, sampler);
    SET_ARGUMENT(kernel, 5, cl_mem, out);
    CHECK(clSetKernelArg(kernel, 6, 4 * sizeof(int), NULL));
    CHECK(clSetKernelArg(kernel, 7, sizeof step, &step));
    launch(kernel, items, 4);
    launch(kernel, items, 4);
    show(queue, "whole", whole, 2);
    clReleaseKernel(kernel);
    clReleaseSampler(sampler);
    clReleaseMemObject(out);
    clReleaseMemObject(picture);
    clReleaseMemObject(upper);
    clReleaseMemObject(whole);
}

/// Only the first node is an argument, and nothing points to the fourth.
static void walk_list(cl_program program, int frees_one) {
    struct Node {
        struct Node* next;
        cl_long value;
    }* nodes[4];
    for (int index = 3; index >= 0; --index) {
        nodes[index] = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                                  sizeof(struct Node), 0);
        *nodes[index] = (struct Node){index < 2 ? nodes[index + 1] : NULL, 10 << index};
    }
    if (frees_one) {
        clSVMFree(context, nodes[2]); // @free
        nodes[2] = NULL;
    }
    cl_long zero = 0;
    cl_mem sum = make_buffer(CL_MEM_READ_WRITE, sizeof zero, &zero);
    cl_kernel kernel = make_kernel(program, "walk");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, nodes[0]));
    SET_ARGUMENT(kernel, 1, cl_mem, sum);
    launch(kernel, 1, 1);
    show(queue, "sum", sum, 1);
    clReleaseKernel(kernel);
    clReleaseMemObject(sum);
    for (int index = 0; index < 4; ++index) {
        clSVMFree(context, nodes[index]);
    }
}

static void count_odd(cl_program program, size_t written) {
    int numbers[items] = {1, 2, 3, 4, 5, 6, 7, 8};
    int zero = 0;
    cl_mem values =
        clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof numbers, NULL, NULL); // @values
    CHECK(clEnqueueWriteBuffer(queue, values, CL_TRUE, 0, written * sizeof(int), numbers, 0, NULL,
                               NULL));
    cl_mem count = make_buffer(CL_MEM_READ_WRITE, sizeof zero, &zero);
    cl_kernel kernel = make_kernel(program, "count_odd");
    SET_ARGUMENT(kernel, 0, cl_mem, values);
    SET_ARGUMENT(kernel, 1, cl_mem, count);
    launch(kernel, items, 4);
    clReleaseKernel(kernel);
    clReleaseMemObject(count);
    clReleaseMemObject(values);
}

int main(int argc, char** argv) {
    (void)argc;
    open_device(argv);
    queue = make_queue(0);
    cl_program program = build_source(read_file("src/captured.cl", NULL), "-Iheaders -DSCALE=3");
    const int faults = has_argument(argv, "faults");
    mix_twice(program);
    walk_list(program, faults);
    count_odd(program, faults ? 5 : items);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
