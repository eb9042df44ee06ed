// usage: launch_series [many]
// A correct program that puts each kind of call between launches, and prints what it then sees.
// With "many", it only launches one kernel a hundred times.
#include "../opencl/harness.h"

#include <pthread.h>
#include <sys/mman.h>

enum { items = 64, both = 2 * items, bytes = items * sizeof(int), page_bytes = 4096, rounds = 100 };

static cl_program program;
static cl_kernel step;
static cl_command_queue queue;
static int zeroes[both];

static void launch_after(cl_command_queue in, cl_mem buffer, cl_event after, cl_event* event) {
    SET_ARGUMENT(step, 0, cl_mem, buffer);
    CHECK(clEnqueueNDRangeKernel(in, step, 1, NULL, (size_t[]){items}, NULL, after != NULL, after != NULL ? &after : NULL, event));
}

static void launch(cl_mem buffer) {
    launch_after(queue, buffer, NULL, NULL);
}

/// A fill always goes through the runtime.
static void clear_last(cl_command_queue in, cl_mem buffer) {
    CHECK(clEnqueueFillBuffer(in, buffer, zeroes, sizeof(int), bytes - sizeof(int), sizeof(int), 0, NULL, NULL));
}

static void with_commands(cl_mem buffer) {
    launch(buffer);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof(int), zeroes, 0, NULL, NULL));
    launch(buffer);
    CHECK(clFinish(queue));
    cl_uint maps = 1;
    CHECK(clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT, sizeof maps, &maps, NULL));
    printf("seen: %u maps\n", maps);
    launch(buffer);
    CHECK(clFinish(queue));
    cl_command_queue other = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    clear_last(other, buffer);
    CHECK(clFinish(other));
    show(other, "seen: in another queue", buffer, items);
    launch_after(other, buffer, NULL, NULL);
    CHECK(clFinish(other));
    CHECK(clReleaseCommandQueue(other));

    cl_kernel unchecked = make_kernel(program, "unchecked");
    SET_ARGUMENT(unchecked, 0, cl_mem, buffer);
    CHECK(clEnqueueTask(queue, unchecked, 0, NULL, NULL));
    launch(buffer);
    show(queue, "seen: around another kernel", buffer, 2);
    CHECK(clReleaseKernel(unchecked));
}

static void with_copies(void) {
    cl_kernel add = make_kernel(program, "count_by");
    cl_mem sums = make_buffer(0, bytes, zeroes);
    cl_mem steps = make_buffer(CL_MEM_READ_ONLY, bytes, zeroes);
    SET_ARGUMENT(add, 0, cl_mem, sums);
    SET_ARGUMENT(add, 1, cl_mem, steps);
    for (int round = 1; round <= 4; ++round) {
        const int values[items] = {round, 10 * round};
        CHECK(clEnqueueWriteBuffer(queue, steps, CL_TRUE, 0, round == 2 ? sizeof(int) : bytes, values, 0, NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, add, 1, NULL, (size_t[]){items}, NULL, 0, NULL, NULL));
    }
    show(queue, "seen: sums", sums, 2);
    clear_last(queue, steps);
    show(queue, "seen: steps", steps, 2);
    CHECK(clReleaseMemObject(sums) || clReleaseMemObject(steps) || clReleaseKernel(add));
}

static void with_parts(void) {
    cl_mem whole = make_buffer(0, sizeof zeroes, zeroes);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){bytes / 2, bytes}, NULL);
    cl_mem hidden = make_buffer(CL_MEM_HOST_NO_ACCESS, bytes, zeroes);
    for (int round = 0; round < 2; ++round) {
        launch(part);
        launch(hidden);
        launch(whole);
    }
    CHECK(clEnqueueCopyBuffer(queue, hidden, whole, 0, 0, sizeof(int), 0, NULL, NULL));
    show(queue, "seen: parts", whole, both);
    CHECK(clReleaseMemObject(part) || clReleaseMemObject(whole) || clReleaseMemObject(hidden));
}

static void with_host_pointer(void) {
    // A runtime may keep its own copy of memory that is aligned so badly.
    char* page = mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, page + sizeof(int), NULL);
    launch(buffer);
    launch(buffer);
    show(queue, "seen: host pointer", buffer, 1);
    launch(buffer);
    CHECK(clFinish(queue));
    munmap(page, page_bytes);
    CHECK(clReleaseMemObject(buffer));
}

static void with_user_event(cl_mem buffer) {
    launch(buffer);
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof(int), zeroes, 1, &gate, NULL));
    cl_event held = NULL;
    launch_after(queue, buffer, NULL, &held);
    cl_int state = CL_COMPLETE;
    CHECK(clGetEventInfo(held, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    printf("seen: a held launch is complete: %d\n", state == CL_COMPLETE);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    launch(buffer);
    show(queue, "seen: after a user event", buffer, 2);
    CHECK(clReleaseEvent(held) || clReleaseEvent(gate));
}

static void with_events(cl_mem buffer) {
    cl_command_queue profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event events[rounds];
    for (int round = 0; round < rounds; ++round) {
        if (round % 3 == 2) {
            CHECK(clEnqueueFillBuffer(profiled, buffer, &round, sizeof round, 0, sizeof round, 1, &events[round - 1], &events[round]));
        } else {
            launch_after(profiled, buffer, round > 0 ? events[round - 1] : NULL, &events[round]);
        }
    }
    CHECK(clFinish(profiled));
    cl_command_type type = 0;
    cl_command_queue owner = NULL;
    CHECK(clGetEventInfo(events[1], CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(clGetEventInfo(events[1], CL_EVENT_COMMAND_QUEUE, sizeof(void*), (void*)&owner, NULL));
    printf("seen: type %x, own queue %d\n", type, owner == profiled);
    int mistakes = 0;
    cl_ulong last_end = 0;
    for (int round = 0; round < rounds; ++round) {
        cl_ulong times[4];
        for (cl_uint index = 0; index < 4; ++index) {
            CHECK(clGetEventProfilingInfo(events[round], CL_PROFILING_COMMAND_QUEUED + index, sizeof(cl_ulong), &times[index], NULL));
            mistakes += index > 0 && times[index] < times[index - 1];
        }
        mistakes += times[2] < last_end || times[2] == times[3];
        last_end = times[3];
        CHECK(clReleaseEvent(events[round]));
    }
    printf("seen: %d times out of order\n", mistakes);
    show(profiled, "seen: after events", buffer, 2);
    CHECK(clReleaseCommandQueue(profiled));
}

static void* launch_and_read(void* mistakes) {
    cl_command_queue own = make_queue(0);
    cl_kernel kernel = make_kernel(program, "count");
    cl_mem buffer = make_buffer(0, bytes, zeroes);
    SET_ARGUMENT(kernel, 0, cl_mem, buffer);
    for (int round = 1; round <= rounds; ++round) {
        CHECK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, (size_t[]){items}, NULL, 0, NULL, NULL));
        if (round % 3 == 0) {
            clear_last(own, buffer);
        }
        int value = round;
        CHECK(round % 4 == 0 && clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        *(int*)mistakes += value != round;
    }
    CHECK(clReleaseMemObject(buffer) || clReleaseKernel(kernel) || clReleaseCommandQueue(own));
    return NULL;
}

static void with_threads(void) {
    int mistakes[2] = {0};
    pthread_t thread = 0;
    CHECK(pthread_create(&thread, NULL, launch_and_read, &mistakes[0]));
    launch_and_read(&mistakes[1]);
    CHECK(pthread_join(thread, NULL));
    printf("seen: %d wrong values on two threads\n", mistakes[0] + mistakes[1]);
}

int main(int argc, char** argv) {
    (void)argc;
    open_device(argv);
    queue = make_queue(0);
    program = build_source(read_file("launch_series.cl", NULL), "");
    step = make_kernel(program, "count");
    cl_mem buffer = make_buffer(0, bytes, zeroes);
    for (int round = 0; round < rounds; ++round) {
        launch(buffer);
        CHECK(round % 10 == 0 && clFinish(queue));
    }
    show(queue, "seen: many", buffer, 1);
    if (!has_argument(argv, "many")) {
        with_commands(buffer);
        with_copies();
        with_parts();
        with_host_pointer();
        with_user_event(buffer);
        with_events(buffer);
        with_threads();
    }
    CHECK(clReleaseMemObject(buffer));
    return 0;
}
