#include "server/agent/host_model/mappings.h"
#include "server/agent/host_model/transfers.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/queues.h"

namespace offload::agent::opencl::checked {

namespace {

/// Applies a map to the host model after the real call, and returns the status for the program.
cl_int finish_map(Enqueue& enqueue, cl_int status, cl_bool blocking, const MappingKey& key,
                  cl_map_flags flags, const Operand& part) {
    Mapping mapping = apply_map(enqueue, key, status == CL_SUCCESS ? part : Operand{},
                                flags != CL_MAP_READ, blocking == CL_FALSE);
    status = enqueue.finish(status, blocking != CL_FALSE);
    add_mapping(key, std::move(mapping), enqueue.is_done());
    return status;
}

template <typename Real>
cl_int unmap(const Waiting& waiting, cl_mem memory, void* pointer, Real real) {
    return submit(waiting, false, real,
                  [mapping = remove_mapping({memory, pointer})](
                      HostModel& model, const CommandPointer& command, bool) {
                      apply_unmap(model, command, mapping);
                  });
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event* list, cl_event* event,
                 cl_int* status) {
    Enqueue enqueue({queue, count, list, event});
    void* pointer = inner.clEnqueueMapBuffer(queue, buffer, CL_FALSE, flags, offset, size, count,
                                             list, enqueue.event(), status);
    *status = finish_map(enqueue, *status, blocking, {buffer, pointer}, flags,
                         {find_buffer(buffer), {{offset, offset + size}}});
    return pointer;
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
    Enqueue enqueue({queue, count, list, event});
    void* pointer =
        inner.clEnqueueMapImage(queue, image, CL_FALSE, flags, origin, region, row_pitch,
                                slice_pitch, count, list, enqueue.event(), status);
    *status = finish_map(enqueue, *status, blocking, {image, pointer}, flags, {});
    return pointer;
}

cl_int map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer,
               size_t size, cl_uint count, const cl_event* list, cl_event* event) {
    Enqueue enqueue({queue, count, list, event});
    const Operand part = operand_at(pointer, size, nullptr);
    const cl_int status =
        inner.clEnqueueSVMMap(queue, CL_FALSE, flags, pointer, size, count, list, enqueue.event());
    return finish_map(enqueue, status, blocking, {nullptr, pointer}, flags, part);
}

} // namespace

void check_maps(cl_icd_dispatch& table) {
    table.clEnqueueMapBuffer = map_buffer;
    table.clEnqueueMapImage = map_image;
    table.clEnqueueSVMMap = map_svm;
    table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem memory, void* pointer,
                                       cl_uint count, const cl_event* list, cl_event* event) {
        return unmap({queue, count, list, event}, memory, pointer, [&](cl_event* made) {
            return inner.clEnqueueUnmapMemObject(queue, memory, pointer, count, list, made);
        });
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* pointer, cl_uint count,
                                 const cl_event* list, cl_event* event) {
        return unmap({queue, count, list, event}, nullptr, pointer, [&](cl_event* made) {
            return inner.clEnqueueSVMUnmap(queue, pointer, count, list, made);
        });
    };
}

} // namespace offload::agent::opencl::checked
