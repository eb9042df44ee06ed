#include "server/agent/opencl/shared_memory.h"

#include "server/agent/core/shared.h"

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
    if (allocation.base != nullptr) {
        track([&] { (*allocations())[reinterpret_cast<uintptr_t>(allocation.base)] = allocation; });
    }
}

void note_free(const void* base) {
    track([&] { allocations()->erase(reinterpret_cast<uintptr_t>(base)); });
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

bool has_device_usm(cl_context context) {
    const auto all = allocations();
    return std::ranges::any_of(*all, [&](const auto& entry) {
        return entry.second.kind == Allocation::Kind::device_usm && entry.second.context == context;
    });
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
