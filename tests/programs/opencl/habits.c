// usage: habits [fork|thread]
// Runs a kernel from a raw string: once, in a forked child, or again on a second thread.
#include "harness.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static int answer;

// clang-format off
static const char* const source = R"(
__kernel void twice(__global int* data) {
    const int id = get_global_id(0);
    data[id] *= 2; // @double
}
)";
// clang-format on

static void* run(void* arguments) {
    open_device((char**)arguments);
    cl_command_queue queue = make_queue(0);
    cl_kernel kernel = make_kernel(build_source(source, ""), "twice");
    int values[] = {21, 22, 23, 24};
    const size_t count = 4;
    cl_mem data = make_buffer(CL_MEM_READ_WRITE, sizeof values, values);
    SET_ARGUMENT(kernel, 0, cl_mem, data);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, 0, &count, 0, 0, 0, 0)); // @enqueue
    CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof answer, &answer, 0, 0, 0)); // @read
    return NULL;
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "fork") == 0 && fork() != 0) {
        return wait(NULL) < 0;
    }
    run((void*)argv);
    if (strcmp(mode, "thread") == 0) {
        // This thread's stack is newer than the work-items', and so lies below them.
        pthread_t thread = 0;
        CHECK(pthread_create(&thread, NULL, run, (void*)argv) | pthread_join(thread, NULL));
    }
    return 0; // @return
}
