#pragma once

#include "server/agent/opencl/runtime.h"
#include "server/engine/memory/buffer.h"

namespace offload::agent::opencl::checked {

/// Null for an object that the checker did not see being made.
checks::BufferPointer find_buffer(cl_mem memory);
/// Whether the runtime still knows an object that the program has released.
bool is_held_back(cl_mem memory);
std::vector<checks::BufferPointer> live_memory_objects();
/// A buffer with its access flags and the line that is creating it.
checks::BufferPointer new_buffer(checks::Buffer::Kind kind, cl_context context, cl_mem_flags flags,
                                 size_t size);
/// For a buffer that an extension made.
cl_mem adopt(cl_mem memory);

} // namespace offload::agent::opencl::checked
