#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// Memory that a kernel reaches by pointer, and that the host cannot simply touch on a GPU.
struct Allocation {
    enum class Kind : uint8_t { coarse_svm, device_usm };
    Kind kind = Kind::coarse_svm;
    cl_context context = nullptr;
    void* base = nullptr;
    size_t size = 0;
};

void note_allocation(const Allocation& allocation);
void note_free(const void* base);
std::optional<Allocation> allocation_at(const void* pointer);
bool has_device_usm(cl_context context);

} // namespace offload::agent::opencl
