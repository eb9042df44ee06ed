// Lists the program's buffers, images and allocations where the plugin can read them.
#pragma once

#include "server/contracts/inspection.h"

namespace offload::agent {

Inspection& inspection();

/// Does nothing unless gdb is attached. It replaces any record of the same memory.
void list_memory(MemoryRecord record);
/// Lists an allocation, as the kind that its context has unless the host shares it anyway.
void list_allocation(const void* context, const void* base, size_t size, bool is_shared);
/// Says what kind the context's allocations are. By default they are unreachable.
void list_context(const void* context, MemoryRecord::Kind allocations);
/// Takes a buffer, an image or an allocation off the list, with its mappings.
void unlist_memory(const void* handle);
void unlist_mapping(const void* owner, const void* address);

} // namespace offload::agent
