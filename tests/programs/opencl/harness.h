// Set-up shared by the OpenCL programs. They demand a GPU when an argument says "gpu".
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;

#define CHECK(call) check((call), __FILE__, __LINE__)
#define SET_ARGUMENT(kernel, index, Type, value)                                                   \
    CHECK(clSetKernelArg(kernel, index, sizeof(Type), (const void*)&(struct { Type only; }){value}))

static inline void check(cl_int status, const char* file, int line) {
    if (status != CL_SUCCESS) {
        printf("%s:%d: OpenCL error %d\n", file, line, status);
        exit(2);
    }
}

static inline int has_argument(char** argv, const char* word) {
    while (*argv != NULL && strcmp(*argv, word) != 0) {
        ++argv;
    }
    return *argv != NULL;
}

static inline void open_device(char** argv) {
    const cl_device_type type = has_argument(argv, "gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL;
    cl_platform_id platforms[8];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(8, platforms, &count));
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (cl_uint index = 0; index < count && status != CL_SUCCESS; ++index) {
        status = clGetDeviceIDs(platforms[index], type, 1, &device, NULL);
    }
    CHECK(status);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
}

/// The contents stay allocated until the program ends. `size` may be null.
static inline const char* read_file(const char* path, size_t* size) {
    enum { capacity = 1 << 20, max_files = 8 };
    static char contents[max_files][capacity];
    static int files;
    FILE* file = fopen(path, "rb");
    if (file == NULL || files == max_files) {
        perror(path);
        exit(2);
    }
    const size_t length = fread(contents[files], 1, capacity - 1, file);
    fclose(file);
    if (size != NULL) {
        *size = length;
    }
    return contents[files++];
}

static inline cl_program build_source(const char* source, const char* options) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

static inline cl_kernel make_kernel(cl_program program, const char* name) {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    return kernel;
}

static inline cl_command_queue make_queue(cl_command_queue_properties properties) {
    cl_int status = CL_SUCCESS;
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, &status);
    CHECK(status);
    return queue;
}

static inline cl_mem make_buffer(cl_mem_flags flags, size_t size, void* contents) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, contents, &status);
    CHECK(status);
    return buffer;
}

/// Prints the first `count` ints of a buffer on one line.
static inline void show(cl_command_queue queue, const char* title, cl_mem buffer, size_t count) {
    printf("%s:", title);
    for (size_t index = 0; index < count; ++index) {
        int value = 0;
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value,
                                  &value, 0, NULL, NULL));
        printf(" %d", value);
    }
    printf("\n");
    fflush(stdout);
}
