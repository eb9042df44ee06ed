#include "server/agent/host_model/transfers.h"

#include "server/agent/host_model/model.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/variables.h"

namespace offload::agent::opencl::checked {

namespace {

using Queue = cl_command_queue;
using Events = const cl_event*;

/// The operand for part of a buffer. It is empty for an object that the host model does not know.
Operand part_of(cl_mem memory, std::vector<Span> spans) {
    const BufferPointer buffer = find_buffer(memory);
    if (buffer && !spans.empty() && spans.back().end > buffer->size) {
        Call::current().add_detail("it reaches byte " + std::to_string(spans.back().end) + " of " +
                                   buffer->noun() + " of " + count_of(buffer->size, "byte"));
    }
    return buffer ? Operand{buffer, std::move(spans)} : Operand{};
}

Operand part_of(cl_mem memory, size_t offset, size_t size) {
    return part_of(memory, {{offset, offset + size}});
}

Operand pointed_to(Queue queue, const void* pointer, size_t& size) {
    return operand_at(pointer, size,
                      info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT));
}

std::vector<Span> rows_of(const size_t* origin, const size_t* region, size_t row_pitch,
                          size_t slice_pitch) {
    constexpr size_t max_rows = 1 << 24;
    std::vector<Span> rows;
    if (origin == nullptr || region == nullptr || region[1] > max_rows || region[2] > max_rows ||
        region[1] * region[2] > max_rows) {
        return rows;
    }
    row_pitch = row_pitch != 0 ? row_pitch : region[0];
    slice_pitch = slice_pitch != 0 ? slice_pitch : region[1] * row_pitch;
    for (size_t row = 0; row < region[1] * region[2]; ++row) {
        const size_t begin = origin[0] + ((origin[1] + (row % region[1])) * row_pitch) +
                             ((origin[2] + (row / region[1])) * slice_pitch);
        rows.push_back({begin, begin + region[0]});
    }
    return rows;
}

size_t image_bytes(cl_mem image, const size_t* region) {
    return region != nullptr ? info<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) *
                                   region[0] * region[1] * region[2]
                             : 0;
}

/// `real` takes the three parameters about events.
template <typename Real>
cl_int transfer(const Waiting& waiting, cl_bool blocking, Operand to, Operand from, Real real,
                const std::optional<DirectCopy>& copy = std::nullopt) {
    // The host cannot race with a call that blocks.
    for (Operand* side : {&to, &from}) {
        if (blocking != CL_FALSE && !side->buffer) {
            side->spans.clear();
        }
    }
    return submit(
        waiting, blocking != CL_FALSE,
        [&](cl_event* event) { return real(waiting.count, waiting.list, event); },
        [to = std::move(to),
         from = std::move(from)](HostModel& model, const CommandPointer& command, bool succeeded) {
            // A failed transfer is reported itself, so its target counts as written to avoid
            // further findings.
            succeeded ? apply_transfer(model, command, to, from) : mark_written(to);
        },
        copy);
}

cl_int read_buffer(Queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                   void* data, cl_uint count, Events list, cl_event* event) {
    const Operand to = pointed_to(queue, data, size);
    return transfer(
        {queue, count, list, event}, blocking, to, part_of(buffer, offset, size),
        [&](auto... rest) {
            return inner.clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, data, rest...);
        },
        plan_buffer_copy(queue, {.type = CL_COMMAND_READ_BUFFER, .to = data, .size = size}, buffer,
                         offset, to));
}

cl_int write_buffer(Queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                    const void* data, cl_uint count, Events list, cl_event* event) {
    const Operand from = pointed_to(queue, data, size);
    return transfer(
        {queue, count, list, event}, blocking, part_of(buffer, offset, size), from,
        [&](auto... rest) {
            return inner.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, data, rest...);
        },
        plan_buffer_copy(queue, {.type = CL_COMMAND_WRITE_BUFFER, .from = data, .size = size},
                         buffer, offset, from));
}

cl_int copy_buffer(Queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                   size_t size, cl_uint count, Events list, cl_event* event) {
    return transfer({queue, count, list, event}, CL_FALSE, part_of(to, to_offset, size),
                    part_of(from, from_offset, size), [&](auto... rest) {
                        return inner.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset,
                                                         size, rest...);
                    });
}

cl_int fill_buffer(Queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, Events list, cl_event* event) {
    return transfer({queue, count, list, event}, CL_FALSE, part_of(buffer, offset, size), {},
                    [&](auto... rest) {
                        return inner.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size,
                                                         offset, size, rest...);
                    });
}

template <auto Real, typename Data>
cl_int move_rectangle(Queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                      const size_t* host_origin, const size_t* region, size_t row_pitch,
                      size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                      Data* data, cl_uint count, Events list, cl_event* event) {
    const Operand device = part_of(buffer, rows_of(origin, region, row_pitch, slice_pitch));
    const Operand host =
        rows_at(data, rows_of(host_origin, region, host_row_pitch, host_slice_pitch));
    constexpr bool uploads = std::is_const_v<Data>;
    return transfer({queue, count, list, event}, blocking, uploads ? device : host,
                    uploads ? host : device, [&](auto... rest) {
                        return (inner.*Real)(queue, buffer, CL_FALSE, origin, host_origin, region,
                                             row_pitch, slice_pitch, host_row_pitch,
                                             host_slice_pitch, data, rest...);
                    });
}

cl_int copy_rectangle(Queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                      const size_t* to_origin, const size_t* region, size_t from_row_pitch,
                      size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch,
                      cl_uint count, Events list, cl_event* event) {
    return transfer({queue, count, list, event}, CL_FALSE,
                    part_of(to, rows_of(to_origin, region, to_row_pitch, to_slice_pitch)),
                    part_of(from, rows_of(from_origin, region, from_row_pitch, from_slice_pitch)),
                    [&](auto... rest) {
                        return inner.clEnqueueCopyBufferRect(
                            queue, from, to, from_origin, to_origin, region, from_row_pitch,
                            from_slice_pitch, to_row_pitch, to_slice_pitch, rest...);
                    });
}

template <auto Real, typename Data>
cl_int move_image(Queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                  const size_t* region, size_t row_pitch, size_t slice_pitch, Data* data,
                  cl_uint count, Events list, cl_event* event) {
    Operand host;
    if (region != nullptr) {
        const Size3 bytes{info<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) *
                              region[0],
                          region[1], region[2]};
        host = rows_at(data, rows_of(Size3().data(), bytes.data(), row_pitch, slice_pitch));
    }
    constexpr bool uploads = std::is_const_v<Data>;
    return transfer({queue, count, list, event}, blocking, uploads ? Operand{} : host,
                    uploads ? host : Operand{}, [&](auto... rest) {
                        return (inner.*Real)(queue, image, CL_FALSE, origin, region, row_pitch,
                                             slice_pitch, data, rest...);
                    });
}

cl_int copy_from_image(Queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                       const size_t* region, size_t offset, cl_uint count, Events list,
                       cl_event* event) {
    return transfer({queue, count, list, event}, CL_FALSE,
                    part_of(buffer, offset, image_bytes(image, region)), {}, [&](auto... rest) {
                        return inner.clEnqueueCopyImageToBuffer(queue, image, buffer, origin,
                                                                region, offset, rest...);
                    });
}

cl_int copy_to_image(Queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                     const size_t* region, cl_uint count, Events list, cl_event* event) {
    return transfer({queue, count, list, event}, CL_FALSE, {},
                    part_of(buffer, offset, image_bytes(image, region)), [&](auto... rest) {
                        return inner.clEnqueueCopyBufferToImage(queue, buffer, image, offset,
                                                                origin, region, rest...);
                    });
}

template <cl_command_type Type>
cl_int copy_memory(clEnqueueMemcpyINTEL_fn real, Queue queue, cl_bool blocking, void* to,
                   const void* from, size_t size, cl_uint count, Events list, cl_event* event) {
    const Operand target = pointed_to(queue, to, size);
    const Operand source = pointed_to(queue, from, size);
    return transfer(
        {queue, count, list, event}, blocking, target, source,
        [&](auto... rest) { return real(queue, CL_FALSE, to, from, size, rest...); },
        plan_pointer_copy(queue, {.type = Type, .to = to, .from = from, .size = size}, target,
                          source));
}

cl_int fill_memory(clEnqueueMemFillINTEL_fn real, Queue queue, void* to, const void* pattern,
                   size_t pattern_size, size_t size, cl_uint count, Events list, cl_event* event) {
    const size_t asked = size;
    const Operand target = pointed_to(queue, to, size);
    size -= size != asked && pattern_size != 0 ? size % pattern_size : 0;
    return transfer({queue, count, list, event}, CL_FALSE, target, {}, [&](auto... rest) {
        return real(queue, to, pattern, pattern_size, size, rest...);
    });
}

cl_int set_memory(clEnqueueMemsetINTEL_fn real, Queue queue, void* to, cl_int value, size_t size,
                  cl_uint count, Events list, cl_event* event) {
    const Operand target = pointed_to(queue, to, size);
    return transfer({queue, count, list, event}, CL_FALSE, target, {},
                    [&](auto... rest) { return real(queue, to, value, size, rest...); });
}

/// Only the host's side of a copy from or to a program-scope variable is followed.
template <bool Uploads>
cl_int copy_by_name(clEnqueueReadGlobalVariableINTEL_fn real, Queue queue, cl_program program,
                    const char* name, cl_bool blocking, size_t size, size_t offset, void* data,
                    cl_uint count, Events list, cl_event* event) {
    const Operand host = pointed_to(queue, data, size);
    return transfer({queue, count, list, event}, blocking, Uploads ? Operand{} : host,
                    Uploads ? host : Operand{}, [&](auto... rest) {
                        return real(queue, program, name, CL_FALSE, size, offset, data, rest...);
                    });
}

/// Submits a command whose accesses are not followed, but which still orders other commands.
constexpr auto keep_order = [](auto real, auto... arguments) {
    std::tuple all(arguments...);
    constexpr size_t last = sizeof...(arguments) - 1;
    return transfer(
        {std::get<0>(all), std::get<last - 2>(all), std::get<last - 1>(all), std::get<last>(all)},
        CL_FALSE, {}, {}, [&](cl_uint, Events, cl_event* event) {
            std::get<last>(all) = event;
            return std::apply(real, all);
        });
};

template <auto Real>
constexpr auto ordered = [](auto... arguments) { return keep_order(inner.*Real, arguments...); };

} // namespace

void* check_transfer_extension(const char* name, void* function) {
    static constexpr auto hooks = std::to_array<ExtensionHook>({
        OFFLOAD_EXTENSION(clEnqueueMemcpyINTEL, copy_memory<CL_COMMAND_MEMCPY_INTEL>),
        OFFLOAD_EXTENSION(clEnqueueMemFillINTEL, fill_memory),
        OFFLOAD_EXTENSION(clEnqueueMemsetINTEL, set_memory),
        OFFLOAD_EXTENSION(clEnqueueMemAdviseINTEL, keep_order),
        OFFLOAD_EXTENSION(clEnqueueMigrateMemINTEL, keep_order),
        OFFLOAD_EXTENSION(clEnqueueReadGlobalVariableINTEL, copy_by_name<false>),
        OFFLOAD_EXTENSION(clEnqueueWriteGlobalVariableINTEL, copy_by_name<true>),
    });
    return apply_hooks(hooks, name, function);
}

void check_transfers(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clEnqueueReadBuffer = read_buffer;
    table.clEnqueueWriteBuffer = write_buffer;
    table.clEnqueueCopyBuffer = copy_buffer;
    table.clEnqueueFillBuffer = fill_buffer;
    table.clEnqueueReadBufferRect = move_rectangle<&Table::clEnqueueReadBufferRect>;
    table.clEnqueueWriteBufferRect = move_rectangle<&Table::clEnqueueWriteBufferRect>;
    table.clEnqueueCopyBufferRect = copy_rectangle;
    table.clEnqueueReadImage = move_image<&Table::clEnqueueReadImage>;
    table.clEnqueueWriteImage = move_image<&Table::clEnqueueWriteImage>;
    table.clEnqueueCopyImageToBuffer = copy_from_image;
    table.clEnqueueCopyBufferToImage = copy_to_image;
    table.clEnqueueSVMMemcpy = [](auto... arguments) {
        return copy_memory<CL_COMMAND_SVM_MEMCPY>(inner.clEnqueueSVMMemcpy, arguments...);
    };
    table.clEnqueueSVMMemFill = [](auto... arguments) {
        return fill_memory(inner.clEnqueueSVMMemFill, arguments...);
    };
    table.clEnqueueCopyImage = ordered<&Table::clEnqueueCopyImage>;
    table.clEnqueueFillImage = ordered<&Table::clEnqueueFillImage>;
    table.clEnqueueMigrateMemObjects = ordered<&Table::clEnqueueMigrateMemObjects>;
    table.clEnqueueSVMMigrateMem = ordered<&Table::clEnqueueSVMMigrateMem>;
    table.clEnqueueAcquireGLObjects = ordered<&Table::clEnqueueAcquireGLObjects>;
    table.clEnqueueReleaseGLObjects = ordered<&Table::clEnqueueReleaseGLObjects>;
    table.clEnqueueNativeKernel = [](Queue queue, auto function, void* data, size_t size,
                                     cl_uint count, const cl_mem* buffers, auto... rest) {
        for (cl_mem buffer : std::span(buffers, buffers != nullptr ? count : 0)) {
            const Operand whole{find_buffer(buffer), {{0, UINT64_MAX}}};
            const auto model = lock_host_model();
            mark_written(whole);
        }
        return keep_order(inner.clEnqueueNativeKernel, queue, function, data, size, count, buffers,
                          rest...);
    };
}

} // namespace offload::agent::opencl::checked
