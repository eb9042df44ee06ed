#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// Memory that a kernel reaches by pointer. On a GPU, the host can simply touch only the shared
/// kind.
struct Allocation {
    enum class Kind : uint8_t { coarse_svm, device_usm, shared };
    Kind kind = Kind::coarse_svm;
    cl_context context = nullptr;
    void* base = nullptr;
    size_t size = 0;
};

void note_allocation(const Allocation& allocation);
void note_free(const void* base);
std::optional<Allocation> allocation_at(const void* pointer);
/// From `pointer` to the end of its allocation.
MemoryExtent extent_from(const void* pointer);
bool has_device_usm(cl_context context);

} // namespace offload::agent::opencl
