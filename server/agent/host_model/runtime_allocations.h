// The allocations that the runtime has made. Every run keeps this table, because a takeover must
// know how to reach the memory. It has a lock of its own.
#pragma once

#include "server/agent/host_model/vocabulary.h"

namespace offload::agent {

/// Memory that a kernel reaches by pointer.
struct Allocation {
    /// On a GPU, the host can simply touch only the last three.
    enum class Kind : uint8_t {
        coarse_svm,
        device_usm,
        shared,    ///< Host USM or fine-grained SVM, or any shared USM of a CPU.
        migrating, ///< Shared USM of a GPU.
        /// Shared USM of a GPU, given in place of the device USM that was asked for.
        posing_as_device,
    };
    Kind kind = Kind::coarse_svm;
    Handle context = nullptr;
    void* base = nullptr;
    size_t size = 0;

    [[nodiscard]] bool migrates() const { return kind >= Kind::migrating; }
};

void note_allocation(const Allocation& allocation);
void note_free(const void* base);
std::optional<Allocation> allocation_at(const void* pointer);
/// The memory from `pointer` to the end of its allocation.
MemoryExtent extent_from(const void* pointer);
/// No allocation is freed during the work, which must call none of this file's functions.
void with_allocations(const std::function<void(const std::map<uintptr_t, Allocation>&)>& work);
bool has_allocation(Handle context, Allocation::Kind kind);
bool has_migrating_memory(Handle context);
/// Touches all the context's migrating memory, so that the driver moves it to the host.
void migrate_to_host(Handle context);

} // namespace offload::agent
