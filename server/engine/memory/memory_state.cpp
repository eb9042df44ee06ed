#include "server/engine/memory/memory_state.h"

namespace offload::engine {

BufferPointer MemoryState::allocation_at(uintptr_t address) const {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) {
        return nullptr;
    }
    --found;
    return address - found->first <= found->second->size ? found->second : nullptr;
}

TrackedLaunch TrackedLaunch::first(const Launch& launch, MemoryState& memory) {
    TrackedLaunch tracked{memory, std::make_shared<Command>()};
    tracked.command->number = 1;
    memory.order.add(tracked.command, {});
    std::vector<Buffer> wholes;
    for (const Block& block : launch.blocks) {
        const Buffer& whole = wholes.emplace_back(
            Buffer{.kind = block.address != 0 ? Buffer::Kind::shared : Buffer::Kind::buffer,
                   .storage = std::make_shared<Storage>(block.size, true),
                   .size = block.size,
                   .writable = block.writable,
                   .address = block.address});
        if (block.address != 0) {
            memory.allocations[block.address] = std::make_shared<Buffer>(whole);
        }
    }
    for (const Argument& argument : launch.arguments) {
        BufferPointer& buffer = tracked.bindings.buffers.emplace_back();
        // A pointer into an allocation may reach all of it, so it gets no buffer here, and the
        // checks find the allocation by address.
        if (argument.kind == Argument::Kind::block && !wholes[argument.block].is_allocation()) {
            buffer = std::make_shared<Buffer>(wholes[argument.block]);
            buffer->offset = argument.offset;
            buffer->size = argument.size;
        }
    }
    return tracked;
}

void assume_written(const MemoryState& memory, const Bindings& bindings) {
    const auto assume = [](const BufferPointer& buffer) {
        if (buffer && buffer->storage && buffer->writable) {
            buffer->storage->shadow.set({buffer->offset, buffer->offset + buffer->size},
                                        shadow::written);
        }
    };
    std::ranges::for_each(bindings.buffers, assume);
    for (const auto& [parameter, image] : bindings.images) {
        if (image->pixels && image->writable) {
            image->pixels->mark_all_written();
        }
    }
    // The kernel can follow stored pointers to any allocation.
    for (const auto& [address, allocation] : memory.allocations) {
        assume(allocation);
    }
}

} // namespace offload::engine
