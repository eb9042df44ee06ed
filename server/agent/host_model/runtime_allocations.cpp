#include "server/agent/host_model/runtime_allocations.h"

#include "server/agent/page_watch/driver_pages.h"
#include "server/agent/session/track.h"
#include "server/base/shared.h"

#include <algorithm>

namespace offload::agent {

namespace {

auto allocations() {
    static auto& all = lasting<Shared<std::map<uintptr_t, Allocation>>>();
    return all.lock();
}

} // namespace

void note_allocation(const Allocation& allocation) {
    if (allocation.base == nullptr) {
        return;
    }
    track([&] {
        const auto base = reinterpret_cast<uintptr_t>(allocation.base);
        const auto all = allocations();
        if (all->insert_or_assign(base, allocation).second && allocation.migrates()) {
            page_watch::add_driver_pages({base, base + allocation.size},
                                         allocation.kind == Allocation::Kind::migrating);
        }
    });
}

void note_free(const void* base) {
    track([&] {
        const auto all = allocations();
        if (const auto freed = all->extract(reinterpret_cast<uintptr_t>(base));
            freed && freed.mapped().migrates()) {
            page_watch::remove_driver_pages(freed.key());
        }
    });
}

std::optional<Allocation> allocation_at(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto all = allocations();
    auto found = all->upper_bound(address);
    if (found == all->begin()) {
        return std::nullopt;
    }
    --found;
    return address - found->first < found->second.size ? std::optional(found->second)
                                                       : std::nullopt;
}

MemoryExtent extent_from(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const std::optional<Allocation> allocation = allocation_at(pointer);
    return {address,
            allocation ? reinterpret_cast<uintptr_t>(allocation->base) + allocation->size - address
                       : 0};
}

void with_allocations(const std::function<void(const std::map<uintptr_t, Allocation>&)>& work) {
    work(*allocations());
}

bool has_allocation(Handle context, Allocation::Kind kind) {
    const auto all = allocations();
    return std::ranges::any_of(*all, [&](const auto& entry) {
        return entry.second.kind == kind && entry.second.context == context;
    });
}

bool has_migrating_memory(Handle context) {
    return has_allocation(context, Allocation::Kind::posing_as_device) ||
           has_allocation(context, Allocation::Kind::migrating);
}

void migrate_to_host(Handle context) {
    // The lock keeps other threads from freeing an allocation meanwhile.
    for (const auto all = allocations(); const auto& [address, allocation] : *all) {
        if (allocation.context == context && allocation.migrates()) {
            static_cast<void>(*static_cast<const volatile char*>(allocation.base));
        }
    }
}

} // namespace offload::agent
