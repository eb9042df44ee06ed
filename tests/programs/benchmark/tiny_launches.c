// usage: tiny_launches SHAPE LAUNCHES    Times launches of 16 work-items, for scripts/benchmark.py.
// The shape says what follows each launch: nothing, finish, read, events, waits or profiled.
#include "../opencl/harness.h"

#include <time.h>

enum { items = 16 };

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

static cl_ulong time_of(cl_event event, cl_profiling_info name) {
    cl_ulong time = 0;
    CHECK(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
    return time;
}

int main(int argc, char** argv) {
    CHECK(argc < 3);
    const long launches = strtol(argv[2], NULL, 10);
    const int finishes = has_argument(argv, "finish");
    const int reads = has_argument(argv, "read");
    const int profiles = has_argument(argv, "profiled");
    const int waits = profiles || has_argument(argv, "waits");
    const int has_events = waits || has_argument(argv, "events");
    open_device(argv);
    cl_command_queue queue = make_queue(profiles ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_kernel kernel = make_kernel(build_source(read_file("throughput.cl", NULL), ""), "advance");
    int values[items] = {0};
    cl_mem buffers[] = {make_buffer(0, sizeof values, values),
                        make_buffer(0, sizeof values, values)};

    double wall = 0;
    double cpu = 0;
    cl_event last = NULL;
    // Launch 0 is not timed, since the vendor compiles the kernel then.
    for (long launch = 0; launch <= launches; ++launch) {
        cl_mem out = buffers[launch % 2];
        SET_ARGUMENT(kernel, 0, cl_mem, buffers[1 - (launch % 2)]);
        SET_ARGUMENT(kernel, 1, cl_mem, out);
        cl_event event = NULL;
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){items}, NULL, last != NULL,
                                     last != NULL ? &last : NULL, has_events ? &event : NULL));
        CHECK(last != NULL && clReleaseEvent(last));
        last = event;
        CHECK(waits && clWaitForEvents(1, &event));
        CHECK(profiles && time_of(event, CL_PROFILING_COMMAND_START) >
                              time_of(event, CL_PROFILING_COMMAND_END));
        CHECK(finishes && clFinish(queue));
        if (reads || launch == 0 || launch == launches) {
            CHECK(
                clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
            CHECK(values[items - 1] != launch + 1);
        }
        if (launch == 0) {
            wall = read_clock(CLOCK_MONOTONIC);
            cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
        }
    }
    printf("wall %f cpu %f\n", read_clock(CLOCK_MONOTONIC) - wall,
           read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    CHECK(last != NULL && clReleaseEvent(last));
    CHECK(clReleaseMemObject(buffers[0]));
    CHECK(clReleaseMemObject(buffers[1]));
    return 0;
}
