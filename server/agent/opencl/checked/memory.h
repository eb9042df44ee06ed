#pragma once

#include "server/agent/host_model/buffers.h"
#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl::checked {

/// A buffer that the calling line is creating, with the rights that its flags give to kernels.
BufferPointer buffer_with_flags(Buffer::Kind kind, cl_context context, cl_mem_flags flags,
                                size_t size);
/// Adds a new buffer or image to the host model, and returns it.
cl_mem adopt(cl_mem memory);

} // namespace offload::agent::opencl::checked
