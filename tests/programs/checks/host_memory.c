#include "host.h"

static void sub_buffer(void) {
    const cl_buffer_region half = {0, bytes / 2};
    cl_mem part = clCreateSubBuffer(buffer(0, 1), 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    produce(queue, part, bug, items / 2, NULL);
    clReleaseMemObject(part);
}

static void read_only(void) {
    produce(queue, buffer(bug ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY, 1), 0, items, NULL);
}

static void write_only(void) {
    consume(queue, buffer(bug ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY, 1), NULL);
}

static void null_argument(void) {
    consume(queue, bug ? NULL : buffer(0, 1), NULL);
}

static void released_argument(void) {
    static int zeroes[items];
    cl_mem in = make_buffer(0, bytes, zeroes);
    cl_kernel kernel = consumer(in);
    if (!bug) {
        launch(queue, kernel, items, NULL);
    }
    clReleaseMemObject(in); // @release
    if (bug) {
        launch(queue, kernel, items, NULL);
    }
}

static void released_twice(void) {
    cl_mem memory = clCreateBuffer(context, 0, bytes, NULL, NULL);
    for (int count = 0; count < 1 + bug; ++count) {
        clReleaseMemObject(memory); // @release_again
    }
}

static void parent_released_first(void) {
    const cl_buffer_region all = {0, bytes};
    cl_mem parent = clCreateBuffer(context, 0, bytes, NULL, NULL);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &all, NULL); // @part
    clReleaseMemObject(parent);
    produce(queue, part, 0, items, NULL);
    if (!bug) {
        clReleaseMemObject(part);
    }
}

static void interior_free(void) {
    int* data = shared_ints();
    clSVMFree(context, data + bug); // @interior_free
}

static void freed_in_flight(void) {
    int* data = shared_ints();
    memset(data, 0, bytes);
    consume_pointer(data);
    if (!bug) {
        clFinish(queue);
    }
    clSVMFree(context, data); // @early_free
}

static void host_after_free(void) {
    volatile int* data = shared_ints();
    data[0] = 1;
    clSVMFree(context, (void*)data);
    if (bug) {
        data[0] = 2; // @late_write
    }
}

static void unmapped_svm(void) {
    int* data = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
    if (!bug) {
        CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, data, bytes, 0, NULL, NULL));
    }
    for (int index = 0; index < items; ++index) {
        data[index] = index; // @unmapped
    }
    if (!bug) {
        CHECK(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL));
    }
    consume_pointer(data);
    clFinish(queue);
    clSVMFree(context, data);
}

static void host_pointer(void) {
    static int own[items];
    int* shared = shared_ints();
    cl_ulong link[items / 2] = {(cl_ulong)(bug ? own : shared)};
    cl_kernel kernel = make_kernel(program, "follow");
    made[made_count++] = make_buffer(0, sizeof link, link);
    SET_ARGUMENT(kernel, 0, cl_mem, made[made_count - 1]);
    SET_ARGUMENT(kernel, 1, cl_mem, buffer(0, 0));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, (const void*)&shared));
    launch(queue, kernel, items, NULL);
    clFinish(queue);
    clSVMFree(context, shared);
}

static void other_context(void) {
    cl_context own = context;
    context = bug ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : own;
    cl_mem in = buffer(0, 1);
    context = own;
    consume(queue, in, NULL);
}

static void half_written_svm(void) {
    int* data = shared_ints();
    memset(data, 0, bug ? bytes / 2 : bytes);
    consume_pointer(data);
    clFinish(queue);
    clSVMFree(context, data);
}

static void half_written_map(void) {
    cl_mem in = buffer(0, 0);
    int* data = clEnqueueMapBuffer(queue, in, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);
    memset(data, 0, bytes - (bug * sizeof(int)));
    CHECK(clEnqueueUnmapMemObject(queue, in, data, 0, NULL, NULL));
    consume(queue, in, NULL);
}

static void copy_of_unwritten(void) {
    cl_mem copy = buffer(0, 1);
    CHECK(clEnqueueCopyBuffer(queue, buffer(0, !bug), copy, 0, 8, 8, 0, NULL, NULL)); // @copy
    consume(queue, copy, NULL);
}

static void rectangle(void) {
    static int data[items];
    cl_mem in = buffer(0, 0);
    const size_t origin[3] = {0};
    const size_t region[3] = {bug ? 28 : 32, 8, 1};
    CHECK(clEnqueueWriteBufferRect(queue, in, CL_TRUE, origin, origin, region, 32, 0, 32, 0, data, 0, NULL, NULL));
    consume(queue, in, NULL);
}

static void upload_too_large(void) {
    static int data[items + 1];
    cl_mem in = buffer(0, 0);
    clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, bytes + bug, data, 0, NULL, NULL); // @upload
    consume(queue, in, NULL);
}

static void too_much_local(void) {
    cl_ulong limit = 0;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof limit, &limit, NULL));
    cl_kernel kernel = make_kernel(program, "share");
    CHECK(clSetKernelArg(kernel, 0, bug ? limit + 4 : limit / 2, NULL));
    launch(queue, kernel, items, NULL);
}

static void outside_image(void) {
    const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = items - bug, .image_height = 1};
    cl_kernel kernel = make_kernel(program, "paint");
    made[made_count++] = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, NULL);
    SET_ARGUMENT(kernel, 0, cl_mem, made[made_count - 1]);
    launch(queue, kernel, items, NULL);
}

int main(int argc, char** argv) {
    const Scenario scenarios[] = {SCENARIO(sub_buffer),
                                  SCENARIO(read_only),
                                  SCENARIO(write_only),
                                  SCENARIO(null_argument),
                                  SCENARIO(released_argument),
                                  SCENARIO(released_twice),
                                  SCENARIO(parent_released_first),
                                  SCENARIO(interior_free),
                                  SCENARIO(freed_in_flight),
                                  SCENARIO(host_after_free),
                                  SCENARIO(unmapped_svm),
                                  SCENARIO(host_pointer),
                                  SCENARIO(other_context),
                                  SCENARIO(half_written_svm),
                                  SCENARIO(half_written_map),
                                  SCENARIO(copy_of_unwritten),
                                  SCENARIO(rectangle),
                                  SCENARIO(upload_too_large),
                                  SCENARIO(too_much_local),
                                  SCENARIO(outside_image),
                                  {NULL, NULL}};
    return argc > 2 ? run_scenario(argv, scenarios) : 2;
}
