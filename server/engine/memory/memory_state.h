#pragma once

#include "server/agent/session/log.h"
#include "server/engine/memory/buffer.h"

namespace offload::agent::checks {

/// All that the checker knows about the program between launches.
struct World {
    Order order;
    /// Those that kernels reach by pointer, by address. Freed ones stay while their memory is held
    /// back.
    std::map<uintptr_t, BufferPointer> allocations;
    /// Those of them that have pages to themselves, where the host's accesses can be trapped.
    std::map<uintptr_t, BufferPointer> with_own_pages;

    /// The allocation that holds `address` or ends there; null if there is none.
    [[nodiscard]] BufferPointer allocation_at(uintptr_t address) const;
};

/// Needs lock_world.
World& world();

} // namespace offload::agent::checks
