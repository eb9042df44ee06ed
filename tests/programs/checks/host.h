// What the programs with faults on the host's side share. Each scenario is faulty if `bug` is set.
#pragma once

#include "../opencl/harness.h"

enum { items = 64, bytes = items * sizeof(int) };

typedef struct {
    const char* name;
    void (*run)(void);
} Scenario;

static int bug;
static cl_program program;
static cl_command_queue queue;
static cl_mem made[16];
static int made_count;

/// The buffer is released when the scenario ends.
static inline cl_mem buffer(cl_mem_flags flags, int written) {
    static int zeroes[items];
    cl_mem memory = clCreateBuffer(context, flags | (written ? CL_MEM_COPY_HOST_PTR : 0), bytes, written ? zeroes : NULL, NULL);
    return made[made_count++] = memory;
}

static inline cl_event launch(cl_command_queue on, cl_kernel kernel, size_t count, cl_event after) {
    cl_event event = NULL;
    clEnqueueNDRangeKernel(on, kernel, 1, NULL, &count, NULL, after != NULL, after != NULL ? &after : NULL, &event); // @launch
    return event;
}

static inline cl_event produce(cl_command_queue on, cl_mem out, int first, size_t count, cl_event after) {
    cl_kernel kernel = make_kernel(program, "produce");
    SET_ARGUMENT(kernel, 0, cl_mem, out);
    SET_ARGUMENT(kernel, 1, int, first);
    return launch(on, kernel, count, after);
}

static inline cl_kernel consumer(cl_mem in) {
    cl_kernel kernel = make_kernel(program, "consume");
    SET_ARGUMENT(kernel, 0, cl_mem, in);
    SET_ARGUMENT(kernel, 1, cl_mem, buffer(0, 0));
    return kernel;
}

static inline cl_event consume(cl_command_queue on, cl_mem in, cl_event after) {
    return launch(on, consumer(in), items, after);
}

static inline void consume_pointer(void* in) {
    cl_kernel kernel = consumer(NULL);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, in));
    launch(queue, kernel, items, NULL);
}

static inline int* shared_ints(void) {
    return clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 0);
}

/// usage: PROGRAM FILE SCENARIO [bug] [gpu]
static inline int run_scenario(char** argv, const Scenario* scenarios) {
    bug = has_argument(argv, "bug");
    open_device(argv);
    queue = make_queue(0);
    program = build_source(read_file(argv[1], NULL), "");
    while (scenarios->name != NULL && strcmp(scenarios->name, argv[2]) != 0) {
        ++scenarios;
    }
    CHECK(scenarios->name == NULL);
    produce(queue, buffer(0, 0), 0, 1, NULL);
    CHECK(clFinish(queue));
    scenarios->run();
    CHECK(clFinish(queue));
    while (made_count > 0) {
        clReleaseMemObject(made[--made_count]);
    }
    printf("done\n");
    return 0;
}

#define SCENARIO(name) {#name, name}
