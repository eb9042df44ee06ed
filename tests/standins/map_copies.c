// An OpenCL layer under which a map is a copy of the buffer, as on a GPU with its own memory. It
// prints how many maps there were.
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>

/// The copy follows this record, and is never freed.
typedef struct {
    _Alignas(128) size_t offset;
    size_t size;
    cl_map_flags flags;
} Mapping;

static _Atomic int maps;

static void* map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event* list, cl_event* event,
                 cl_int* status) {
    Mapping* mapping =
        aligned_alloc(sizeof(Mapping), (size / sizeof(Mapping) + 2) * sizeof(Mapping));
    *mapping = (Mapping){offset, size, flags};
    ++maps;
    *status = next.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, mapping + 1, count,
                                       list, event);
    return mapping + 1;
}

static cl_int unmap(cl_command_queue queue, cl_mem buffer, void* copy, cl_uint count,
                    const cl_event* list, cl_event* event) {
    const Mapping* mapping = (Mapping*)copy - 1;
    return mapping->flags == CL_MAP_READ
               ? next.clEnqueueMarkerWithWaitList(queue, count, list, event)
               : next.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, mapping->offset, mapping->size,
                                           copy, count, list, event);
}

static void report(void) {
    printf("maps: %d\n", maps);
}

static void add_functions(void) {
    table.clEnqueueMapBuffer = map;
    table.clEnqueueUnmapMemObject = unmap;
    atexit(report);
}
