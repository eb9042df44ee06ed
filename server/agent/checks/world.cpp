#include "server/agent/checks/world.h"

#include "server/agent/core/shared.h"

#include <pthread.h>

namespace offload::agent::checks {

BufferPointer World::allocation_at(uintptr_t address) const {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) {
        return nullptr;
    }
    --found;
    return address - found->first <= found->second->size ? found->second : nullptr;
}

std::unique_lock<std::recursive_mutex> lock_world() {
    static std::recursive_mutex mutex;
    // Whoever held it is not there in a child.
    static const int registered =
        pthread_atfork(nullptr, nullptr, [] { new (&mutex) std::recursive_mutex; });
    static_cast<void>(registered);
    return std::unique_lock(mutex);
}

World& world() {
    static auto& instance = lasting<World>();
    return instance;
}

} // namespace offload::agent::checks
