#include "server/engine/memory/memory_state.h"

#include "server/base/shared.h"

namespace offload::agent::checks {

BufferPointer World::allocation_at(uintptr_t address) const {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) {
        return nullptr;
    }
    --found;
    return address - found->first <= found->second->size ? found->second : nullptr;
}

World& world() {
    static auto& instance = lasting<World>();
    return instance;
}

} // namespace offload::agent::checks
