// An OpenCL layer that stands in for a GPU's copy engine. With no hardware, Intel's driver accepts
// copies and fills of USM and moves no bytes. This waits for a command's turn and moves them.
#include "layer.h"

#include <CL/cl_ext.h>
#include <string.h>

static clEnqueueMemcpyINTEL_fn driver_copy;
static clEnqueueMemFillINTEL_fn driver_fill;

static void await_turn(cl_command_queue queue, cl_uint count, const cl_event* list) {
    next.clFinish(queue);
    if (count > 0) {
        next.clWaitForEvents(count, list);
    }
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from,
                   size_t size, cl_uint count, const cl_event* list, cl_event* event) {
    await_turn(queue, count, list);
    memcpy(to, from, size);
    return driver_copy(queue, blocking, to, from, size, count, list, event);
}

static cl_int fill(cl_command_queue queue, void* to, const void* pattern, size_t pattern_size,
                   size_t size, cl_uint count, const cl_event* list, cl_event* event) {
    await_turn(queue, count, list);
    for (size_t offset = 0; offset < size; offset += pattern_size) {
        memcpy((char*)to + offset, pattern, pattern_size);
    }
    return driver_fill(queue, to, pattern, pattern_size, size, count, list, event);
}

static void* find_extension(cl_platform_id platform, const char* name) {
    void* function = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (function != NULL && strcmp(name, "clEnqueueMemcpyINTEL") == 0) {
        driver_copy = (clEnqueueMemcpyINTEL_fn)function;
        return (void*)copy;
    }
    if (function != NULL && strcmp(name, "clEnqueueMemFillINTEL") == 0) {
        driver_fill = (clEnqueueMemFillINTEL_fn)function;
        return (void*)fill;
    }
    return function;
}

static void add_functions(void) {
    table.clGetExtensionFunctionAddressForPlatform = find_extension;
}
