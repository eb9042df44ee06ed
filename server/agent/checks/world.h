#pragma once

#include "server/agent/checks/model/buffer.h"

#include <mutex>

namespace offload::agent::checks {

/// All that the checker knows about the program between launches.
struct World {
    Order order;
    /// Those that kernels reach by pointer, by address. Freed ones stay while their memory is held
    /// back.
    std::map<uintptr_t, BufferPointer> allocations;
    /// Those of them that have pages to themselves, where the host's accesses can be trapped.
    std::map<uintptr_t, BufferPointer> guarded;

    /// The allocation that holds `address` or ends there; null if there is none.
    [[nodiscard]] BufferPointer allocation_at(uintptr_t address) const;
};

/// Guards the world and the log. A launch holds it while it runs, but no wait for a device does.
std::unique_lock<std::recursive_mutex> lock_world();
World& world();

} // namespace offload::agent::checks
