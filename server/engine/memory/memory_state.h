#pragma once

#include "server/contracts/launch.h"
#include "server/engine/memory/buffer.h"

namespace offload::engine {

/// What the checker knows about a program's memory from one command to the next.
struct MemoryState {
    Order order;
    /// The allocations, which kernels reach by pointer, by their address. A freed one stays here
    /// for as long as its real release is put off.
    std::map<uintptr_t, BufferPointer> allocations;
    /// The first race that each barrier of each kernel has let happen for want of a flag. The last
    /// part of the key is the memory's fence flag.
    std::map<std::tuple<const Kernel*, uint32_t, uint32_t>, Finding> unfenced_races;

    /// The allocation that holds `address` or ends there; null if there is none.
    [[nodiscard]] BufferPointer allocation_at(uintptr_t address) const;
};

/// Which of the program's buffers a launch was given, and what else the API lets it reach.
struct Bindings {
    std::vector<BufferPointer> buffers; ///< By parameter; null where no buffer object was given.
    const void* context = nullptr;
    const void* device = nullptr;
    bool shares_host_memory = true;
    bool reaches_any_device_memory = false;
    std::vector<uintptr_t> declared; ///< Allocations that it may reach through stored pointers.
    /// If set, each thread of the launch calls this before it first uses a buffer at an address.
    std::function<void(const BufferPointer& buffer, uintptr_t address)> before_use;
    std::map<size_t, BufferPointer> images; ///< By parameter.
};

/// Ties a launch to what the checker knows from the commands before it.
struct TrackedLaunch {
    MemoryState& memory;
    CommandPointer command;
    Bindings bindings;

    /// Describes a launch with no commands before it. Its blocks are added to `memory`, and count
    /// as written.
    static TrackedLaunch first(const Launch& launch, MemoryState& memory);
};

/// Marks all that a launch could have written as written. This is for a launch that was not checked
/// in full.
void assume_written(const MemoryState& memory, const Bindings& bindings);

} // namespace offload::engine
