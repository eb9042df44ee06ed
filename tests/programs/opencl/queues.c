// usage: queues [gpu] SCENARIO...    Launches queues.cl in the ways that a runtime must keep in
// order.
#include "harness.h"

#include <pthread.h>
#include <semaphore.h>

enum { count = 4, thread_count = 4, launches_per_thread = 50 };

static cl_program program;

static cl_mem ones(cl_mem_flags flags) {
    return make_buffer(flags, count * sizeof(int), (int[count]){1, 1, 1, 1});
}

static cl_event run(cl_command_queue queue, cl_kernel kernel, cl_event after) {
    cl_event done = NULL;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){count}, NULL, after != NULL,
                                 after != NULL ? &after : NULL, &done));
    clReleaseKernel(kernel);
    return done;
}

static cl_event append(cl_command_queue queue, cl_mem data, int digit, cl_event after) {
    cl_kernel kernel = make_kernel(program, "append");
    SET_ARGUMENT(kernel, 0, cl_mem, data);
    SET_ARGUMENT(kernel, 1, int, digit);
    return run(queue, kernel, after);
}

static cl_event run_on_two(cl_command_queue queue, const char* name, cl_mem first, cl_mem second) {
    cl_kernel kernel = make_kernel(program, name);
    SET_ARGUMENT(kernel, 0, cl_mem, first);
    SET_ARGUMENT(kernel, 1, cl_mem, second);
    return run(queue, kernel, NULL);
}

static void in_order(cl_command_queue queue) {
    cl_mem data = ones(0);
    append(queue, data, 2, NULL);
    append(queue, data, 3, NULL);
    show(queue, "in_order", data, count);
}

static void out_of_order(cl_command_queue queue) {
    cl_command_queue loose = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem data = ones(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event last = append(queue, data, 3, append(loose, data, 2, gate));
    // This one depends on nothing, so it has to finish while the others are still held.
    cl_mem other = ones(0);
    cl_event free_running = append(loose, other, 9, NULL);
    CHECK(clWaitForEvents(1, &free_running));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &last));
    show(queue, "out_of_order", data, count);
    show(queue, "independent", other, count);
}

static void user_event(cl_command_queue queue) {
    cl_mem data = ones(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    static int late[count];
    CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, sizeof late, late, 1, &gate, NULL));
    append(queue, data, 2, NULL);
    append(queue, data, 3, NULL);
    for (int index = 0; index < count; ++index) {
        late[index] = 4 + index;
    }
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    show(queue, "user_event", data, count);
}

typedef struct {
    cl_command_queue queue;
    cl_mem data;
    cl_command_type type;
    sem_t called;
} Chain;

static void launch_from_callback(cl_event event, cl_int status, void* data) {
    Chain* chain = data;
    CHECK(status);
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof chain->type, &chain->type, NULL));
    append(chain->queue, chain->data, 8, NULL);
    sem_post(&chain->called);
}

static void callback(cl_command_queue queue) {
    static Chain chain;
    chain.queue = make_queue(0);
    chain.data = ones(0);
    sem_init(&chain.called, 0, 0);
    cl_event first = append(queue, chain.data, 2, NULL);
    CHECK(clSetEventCallback(first, CL_COMPLETE, launch_from_callback, &chain));
    clFlush(queue);
    while (sem_wait(&chain.called) != 0) {
    }
    printf("callback for a %s\n", chain.type == CL_COMMAND_NDRANGE_KERNEL ? "kernel" : "stranger");
    show(chain.queue, "callback", chain.data, count);
}

static void profiling(cl_command_queue queue) {
    cl_command_queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_mem data = ones(0);
    cl_event event = append(timed, data, 2, NULL);
    CHECK(clFinish(timed));
    cl_ulong at[4];
    for (cl_uint step = 0; step < 4; ++step) {
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + step, sizeof *at,
                                      &at[step], NULL));
    }
    printf("profiling: %s\n",
           0 < at[0] && at[0] <= at[1] && at[1] <= at[2] && at[2] < at[3] ? "in order" : "wrong");
    event = append(queue, data, 3, NULL);
    CHECK(clFinish(queue));
    printf("unprofiled: %d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *at, at, NULL));
}

static void sub_buffers(cl_command_queue queue) {
    enum { stride = 1024 };
    static int values[3 * stride];
    for (int index = 0; index < 3 * stride; ++index) {
        values[index] = index;
    }
    cl_mem whole = make_buffer(0, sizeof values, values);
    cl_mem parts[2];
    for (size_t index = 0; index < 2; ++index) {
        const cl_buffer_region region = {(index + 1) * stride * sizeof(int), count * sizeof(int)};
        parts[index] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    }
    run_on_two(queue, "add", parts[0], parts[1]);
    show(queue, "sub_buffers", parts[1], count);
    cl_mem data = ones(0);
    run_on_two(queue, "alias", data, data);
    show(queue, "aliased", data, count);
}

static void host_flags(cl_command_queue queue) {
    cl_mem hidden = ones(CL_MEM_HOST_NO_ACCESS);
    cl_mem visible = ones(CL_MEM_HOST_READ_ONLY);
    append(queue, hidden, 2, NULL);
    run_on_two(queue, "add", hidden, visible);
    show(queue, "host_flags", visible, count);
}

static void svm(cl_command_queue queue) {
    int* values = clSVMAlloc(context, CL_MEM_READ_WRITE, count * sizeof(int), 0);
    int** table = (int**)clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof(int*), 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, values, (int[count]){1, 2, 3, 4}, count * sizeof(int),
                             0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, (void*)table, (void*)&values, sizeof values, 0, NULL,
                             NULL));
    cl_kernel kernel = make_kernel(program, "follow");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, (void*)table));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, (void*)&values));
    run(queue, kernel, NULL);
    int result[count];
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, result, values, sizeof result, 0, NULL, NULL));
    printf("svm: %d %d %d %d\n", result[0], result[1], result[2], result[3]);
}

static cl_command_queue shared_queue;
static cl_mem shared_step;
static cl_mem shared_total;

static void* add_many(void* own_total) {
    cl_command_queue own_queue = make_queue(0);
    for (int round = 0; round < launches_per_thread; ++round) {
        clReleaseEvent(run_on_two(shared_queue, "add", shared_step, shared_total));
        clReleaseEvent(run_on_two(own_queue, "add", shared_step, own_total));
    }
    CHECK(clFinish(own_queue));
    return NULL;
}

static void threads(cl_command_queue queue) {
    shared_queue = queue;
    shared_step = ones(0);
    shared_total = ones(0);
    pthread_t workers[thread_count];
    cl_mem totals[thread_count];
    for (int index = 0; index < thread_count; ++index) {
        totals[index] = ones(0);
        pthread_create(&workers[index], NULL, add_many, totals[index]);
    }
    for (int index = 0; index < thread_count; ++index) {
        pthread_join(workers[index], NULL);
    }
    show(queue, "threads", shared_total, count);
    show(queue, "one_thread", totals[thread_count - 1], count);
}

static void errors(cl_command_queue queue) {
    cl_kernel kernel = make_kernel(program, "append");
    const size_t global = count;
    const size_t uneven = 3;
    const cl_int unset =
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL);
    cl_mem data = ones(0);
    SET_ARGUMENT(kernel, 0, cl_mem, data);
    SET_ARGUMENT(kernel, 1, int, 6);
    const cl_int bad_group =
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &uneven, 0, NULL, NULL);
    printf("errors: %d %d\n", unset, bad_group);
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    show(queue, "task", data, count);
}

int main(int argc, char** argv) {
    open_device(argv);
    program = build_source(read_file("queues.cl", NULL), "");
    const struct {
        const char* name;
        void (*run)(cl_command_queue);
    } scenarios[] = {{"in_order", in_order},     {"out_of_order", out_of_order},
                     {"user_event", user_event}, {"callback", callback},
                     {"profiling", profiling},   {"sub_buffers", sub_buffers},
                     {"host_flags", host_flags}, {"svm", svm},
                     {"threads", threads},       {"errors", errors}};
    for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; ++index) {
        if (has_argument(argv, scenarios[index].name)) {
            scenarios[index].run(make_queue(0));
        }
    }
    return argc > 1 ? 0 : 2;
}
