// Makes the calls of Advisor's Fortran module, which only Intel's compilers can build: it looks
// each function up by name, and calls it with no test.
#include "../programs/opencl/harness.h"

#include <dlfcn.h>

static void annotate(const char* function, const char* name, long number) {
    void* library = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_LAZY);
    char symbol[64];
    snprintf(symbol, sizeof symbol, "__itt_model_%s", function);
    if (name != NULL) {
        ((void (*)(const char*, int))dlsym(library, symbol))(name, (int)number);
    } else {
        ((void (*)(long))dlsym(library, symbol))(number);
    }
}

static void launch(cl_command_queue queue, cl_program program, const char* name, cl_mem data) {
    const size_t items = 256;
    cl_kernel kernel = make_kernel(program, name);
    SET_ARGUMENT(kernel, 0, cl_mem, data);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

int main(int argc, char** argv) {
    enum { observation, collection };
    open_device(argv + argc);
    cl_command_queue queue = make_queue(0);
    cl_program program = build_source(read_file("phases.cl", NULL), "");
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, 256 * sizeof(int), NULL, NULL);

    annotate("site_beginAL", "solve   and what follows", 8);
    const char* others[] = {
        "task_beginAL",   "iteration_taskAL", "task_end_2",     "aggregate_task", "lock_acquire_2",
        "lock_release_2", "induction_uses",   "reduction_uses", "observe_uses",   "clear_uses"};
    for (size_t index = 0; index < sizeof others / sizeof *others; ++index) {
        annotate(others[index], "task", 4);
    }
    annotate("disable_push", NULL, collection);
    annotate("disable_push", NULL, observation);
    annotate("disable_pop", NULL, 0);
    launch(queue, program, "fill", data);
    annotate("disable_pop", NULL, 0);
    annotate("disable_push", NULL, observation);
    launch(queue, program, "overrun", data);
    annotate("disable_pop", NULL, 0);
    annotate("site_end_2", NULL, 0);
    clReleaseMemObject(data);
    return 0;
}
