#include "server/agent/opencl/shared_memory.h"

#include "server/agent/page_watch/driver_pages.h"
#include "server/base/shared.h"

#include <algorithm>

namespace offload::agent::opencl {

namespace {

auto allocations() {
    static auto& all = lasting<Shared<std::map<uintptr_t, Allocation>>>();
    return all.lock();
}

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void* base = next.clSVMAlloc(context, flags, size, alignment);
    const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
    note_allocation(
        {fine ? Allocation::Kind::shared : Allocation::Kind::coarse_svm, context, base, size});
    return base;
}

template <typename... Rest>
cl_int enqueue_svm_free(cl_command_queue queue, cl_uint count, void** pointers, Rest... rest) {
    for (cl_uint index = 0; pointers != nullptr && index < count; ++index) {
        note_free(pointers[index]);
    }
    return next.clEnqueueSVMFree(queue, count, pointers, rest...);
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

bool has_allocation(cl_context context, Allocation::Kind kind) {
    const auto all = allocations();
    return std::ranges::any_of(*all, [&](const auto& entry) {
        return entry.second.kind == kind && entry.second.context == context;
    });
}

bool has_migrating_memory(cl_context context) {
    return has_allocation(context, Allocation::Kind::posing_as_device) ||
           has_allocation(context, Allocation::Kind::migrating);
}

void migrate_to_host(cl_context context) {
    // The lock keeps other threads from freeing an allocation under our hands.
    for (const auto all = allocations(); const auto& [address, allocation] : *all) {
        if (allocation.context == context && allocation.migrates()) {
            static_cast<void>(*static_cast<const volatile char*>(allocation.base));
        }
    }
}

void intercept_shared_memory(cl_icd_dispatch& table) {
    table.clSVMAlloc = allocate_svm;
    table.clSVMFree = [](cl_context context, void* base) {
        note_free(base);
        next.clSVMFree(context, base);
    };
    table.clEnqueueSVMFree = enqueue_svm_free;
}

} // namespace offload::agent::opencl
