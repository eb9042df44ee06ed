// Follows the allocations of a checked program: memory that kernels reach by pointer, such as SVM
// and USM. Device memory, and any allocation on a CPU, is padded to have pages of its own, where
// the host's accesses can be trapped. The program's pointer then lies inside the runtime's
// allocation.
#pragma once

#include "server/agent/host_model/vocabulary.h"

namespace offload::agent {

/// Allocates the buffer's memory with `real`, which takes a size. Returns the program's pointer.
void* allocate(const BufferPointer& buffer, bool on_cpu, size_t alignment,
               const std::function<void*(size_t)>& real);
/// The allocation that the pointer leads into; null if there is none.
BufferPointer find_allocation(const void* pointer);

/// The runtime's pointer for one that the program is freeing. If that is not the start of a live
/// allocation, this reports it and returns null.
void* pointer_to_free(const void* pointer);
/// Marks a live allocation as freed, and calls `real` some time later. `waits` says that the API's
/// call waits for the commands that use the allocation.
void free_later(const void* pointer, bool waits, bool on_cpu, const std::function<void()>& real);
/// Drops all records of an allocation whose memory has gone back to the runtime.
void forget_allocation(HostModel& model, const void* pointer);

} // namespace offload::agent
