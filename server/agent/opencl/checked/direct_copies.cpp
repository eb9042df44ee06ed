#include "server/agent/opencl/checked/direct_copies.h"

#include "server/agent/host_model/buffers.h"

#include <cstring>

namespace offload::agent::opencl::checked {

namespace {

/// A larger copy takes longer than waking the runtime's threads does.
constexpr size_t largest_direct_copy = size_t{256} << 10;

bool is_small(const DirectCopy& copy) {
    return copy.size > 0 && copy.size <= largest_direct_copy;
}

} // namespace

bool DirectCopy::operator()(std::optional<engine::Contents> contents, bool /*is_late*/) const {
    std::byte* mapped = contents && !contents->empty() ? contents->front() : nullptr;
    std::memmove(to != nullptr ? to : mapped, from != nullptr ? from : mapped, size);
    return true;
}

std::optional<DirectCopy> plan_buffer_copy(cl_command_queue queue, DirectCopy copy, cl_mem buffer,
                                           size_t offset, const Operand& host) {
    constexpr cl_mem_flags special = CL_MEM_USE_HOST_PTR | CL_MEM_HOST_NO_ACCESS |
                                     CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    const BufferPointer known = find_buffer(buffer);
    if (!is_small(copy) || (copy.to == nullptr && copy.from == nullptr) || host.buffer || !known ||
        known->kind != Buffer::Kind::buffer || known->context != context_of(queue) ||
        offset > known->size || copy.size > known->size - offset ||
        (about<cl_mem_flags>(buffer, CL_MEM_FLAGS) & special) != 0) {
        return std::nullopt;
    }
    check(next.clRetainMemObject(buffer), "clRetainMemObject");
    copy.pieces.push_back({Memory(buffer), offset, offset + copy.size, copy.to == nullptr});
    // A map of only a part would be in the next launch's way. A sub-buffer is kept as its parent,
    // and so is not found.
    return is_kept(copy.pieces[0], copy.size == known->size) ? std::optional(std::move(copy))
                                                             : std::nullopt;
}

std::optional<DirectCopy> plan_pointer_copy(cl_command_queue queue, DirectCopy copy,
                                            const Operand& to, const Operand& from) {
    auto* device = info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    const auto is_usable = [&](const void* pointer, const BufferPointer& allocation) {
        return pointer != nullptr &&
               (!allocation || (!allocation->freed && allocation->context == context_of(queue) &&
                                (allocation->device == nullptr || allocation->device == device)));
    };
    const auto span_at = [&](const void* pointer) {
        const auto address = reinterpret_cast<uintptr_t>(pointer);
        return Span{address, address + copy.size};
    };
    return is_small(copy) && is_cpu_context(context_of(queue)) && is_usable(copy.to, to.buffer) &&
                   is_usable(copy.from, from.buffer) &&
                   !span_at(copy.to).overlaps(span_at(copy.from))
               ? std::optional(std::move(copy))
               : std::nullopt;
}

} // namespace offload::agent::opencl::checked
