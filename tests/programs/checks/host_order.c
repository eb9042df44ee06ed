#include "host.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static cl_command_queue unordered(void) {
    return make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void two_queues(void) {
    cl_mem middle = buffer(0, 1);
    cl_command_queue other = make_queue(0);
    cl_event produced = produce(other, middle, 0, items, NULL);
    consume(queue, middle, bug ? NULL : produced);
    clFinish(other);
}

static void consumer_first(void) {
    cl_mem middle = buffer(0, 0);
    cl_command_queue on = unordered();
    if (bug) {
        consume(on, middle, NULL);
    }
    cl_event produced = produce(on, middle, 0, items, NULL);
    consume(on, middle, produced);
    clFinish(on);
}

static void halves(void) {
    cl_mem whole = buffer(0, 0);
    cl_command_queue on = unordered();
    produce(on, whole, 0, items / 2, NULL);
    produce(on, whole, (items / 2) - bug, items / 2, NULL);
    clFinish(on);
}

static void earlier_of_two_readers(void) {
    cl_mem in = buffer(0, 1);
    cl_command_queue on = unordered();
    cl_event readers[] = {consume(on, in, NULL), consume(on, in, NULL)};
    cl_event joined = NULL;
    CHECK(clEnqueueMarkerWithWaitList(on, 2 - bug, readers + bug, &joined));
    produce(on, in, 0, items, joined);
    clFinish(on);
}

static void ordered_by_the_host(void) {
    cl_mem middle = buffer(0, 1);
    cl_command_queue other = make_queue(0);
    cl_event produced = produce(other, middle, 0, items, NULL);
    CHECK(bug ? clFlush(other) : clWaitForEvents(1, &produced));
    consume(queue, middle, NULL);
    clFinish(other);
}

static void upload_and_launch(void) {
    static int data[items];
    cl_mem in = buffer(0, 0);
    cl_command_queue on = unordered();
    CHECK(clEnqueueWriteBuffer(on, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL)); // @racing_upload
    if (!bug) {
        CHECK(clEnqueueBarrierWithWaitList(on, 0, NULL, NULL));
    }
    consume(on, in, NULL);
    clFinish(on);
}

static void launch_and_download(void) {
    static int data[items];
    cl_mem out = buffer(0, 0);
    cl_command_queue on = unordered();
    cl_event produced = produce(on, out, 0, items, NULL);
    CHECK(clEnqueueReadBuffer(on, out, CL_TRUE, 0, bytes, data, !bug, bug ? NULL : &produced, NULL)); // @racing_download
    clFinish(on);
}

static void result_on_the_stack(void) {
    int data[items];
    cl_event read = NULL;
    CHECK(clEnqueueReadBuffer(queue, buffer(0, 1), CL_FALSE, 0, bytes, data, 0, NULL, &read)); // @stack_read
    printf("reading\n");
    fflush(stdout);
    usleep(1000);
    for (cl_int status = CL_QUEUED; !bug && status != CL_COMPLETE;) {
        CHECK(clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    }
    printf("%d\n", data[3]); // @stack_use
    clFinish(queue);
}

static void result_after_many_groups(void) {
    cl_kernel kernel = consumer(buffer(0, 1));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){items}, &(size_t){4}, 0, NULL, NULL));
    result_on_the_stack();
}

/// The correct version has the system fill the memory right beside an upload's source.
static void source_reused(void) {
    int* halves = calloc(2, bytes);
    const int zeroes = open("/dev/zero", O_RDONLY);
    CHECK(clEnqueueWriteBuffer(queue, buffer(0, 0), CL_FALSE, 0, bytes, halves, 0, NULL, NULL)); // @source
    CHECK(read(zeroes, halves + items, bytes) != bytes);
    halves[items - bug] = halves[0] + 1; // @reuse
    clFinish(queue);
    close(zeroes);
    free(halves);
}

static void source_scrubbed(void) {
    int* data = calloc(16, bytes);
    CHECK(clEnqueueWriteBuffer(queue, buffer(0, 0), !bug, 0, bytes, data, 0, NULL, NULL)); // @scrubbed_source
    memset(data, 1, bytes);                                                                // @scrub
    clFinish(queue);
    free(data);
}

static void shared_in_flight(void) {
    int* data = shared_ints();
    cl_kernel kernel = make_kernel(program, "produce");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, data));
    SET_ARGUMENT(kernel, 1, int, 0);
    launch(queue, kernel, items / 2, NULL);
    data[(items / 2) - bug] = 5; // @beside
    clFinish(queue);
    clSVMFree(context, data);
}

static void own_memory_in_flight(void) {
    static int data[items];
    made[made_count++] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, data, NULL);
    consume(queue, made[made_count - 1], NULL);
    if (!bug) {
        clFinish(queue);
    }
    data[7] = data[6] + 1; // @own_write
}

static void still_mapped(void) {
    cl_mem out = buffer(0, 1);
    void* view = clEnqueueMapBuffer(queue, out, CL_TRUE, CL_MAP_READ, 0, bytes / 2, 0, NULL, NULL, NULL); // @map
    produce(queue, out, (items / 2) - bug, items / 2, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, out, view, 0, NULL, NULL));
    produce(queue, out, 0, items, NULL);
}

static void gated(void) {
    cl_mem middle = buffer(0, 0);
    cl_mem copy = buffer(0, 0);
    cl_event gate = clCreateUserEvent(context, NULL); // @gate
    produce(queue, middle, 0, items, gate);
    CHECK(clEnqueueCopyBuffer(queue, middle, copy, 0, 0, bytes, 0, NULL, NULL));
    consume(queue, copy, NULL);
    if (bug) {
        CHECK(clFinish(queue)); // @stuck
    }
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void* open_gate_late(void* gate) {
    usleep(1500000);
    if (!bug) {
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    return NULL;
}

static void gate_in_thread(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event produced = produce(queue, buffer(0, 0), 0, items, gate);
    pthread_t thread = 0;
    pthread_create(&thread, NULL, open_gate_late, gate);
    CHECK(clWaitForEvents(1, &produced)); // @stuck_on_event
    pthread_join(thread, NULL);
}

static void announce(cl_event event, cl_int status, void* semaphore) {
    CHECK(event == NULL || status < 0 || sem_post(semaphore) != 0);
}

static void callback(void) {
    static int data[items];
    static sem_t arrived;
    cl_event read = NULL;
    sem_init(&arrived, 0, 0);
    CHECK(clEnqueueReadBuffer(queue, buffer(0, 1), CL_FALSE, 0, bytes, data, 0, NULL, &read)); // @announced_read
    CHECK(clSetEventCallback(read, bug ? CL_SUBMITTED : CL_COMPLETE, announce, &arrived));
    sem_wait(&arrived);
    printf("%d\n", data[1]); // @announced_use
}

int main(int argc, char** argv) {
    const Scenario scenarios[] = {SCENARIO(two_queues),
                                  SCENARIO(consumer_first),
                                  SCENARIO(halves),
                                  SCENARIO(earlier_of_two_readers),
                                  SCENARIO(ordered_by_the_host),
                                  SCENARIO(upload_and_launch),
                                  SCENARIO(launch_and_download),
                                  SCENARIO(result_on_the_stack),
                                  SCENARIO(result_after_many_groups),
                                  SCENARIO(source_reused),
                                  SCENARIO(source_scrubbed),
                                  SCENARIO(shared_in_flight),
                                  SCENARIO(own_memory_in_flight),
                                  SCENARIO(still_mapped),
                                  SCENARIO(gated),
                                  SCENARIO(gate_in_thread),
                                  SCENARIO(callback),
                                  {NULL, NULL}};
    return argc > 2 ? run_scenario(argv, scenarios) : 2;
}
