// The device memory that the host's code knows, whether or not a launch is stopped.
#pragma once

#include "gdb-plugin/executor/memory/buffer.h"
#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// The value may be a cl_mem, a cl::Buffer, a sycl::buffer, or a pointer into SVM or USM.
/// Returns nothing for any other.
std::optional<Buffer> find_host_buffer(const Agent& agent, const std::string& name,
                                       const gdb::Value& value);
/// The arguments of the latest launch that still exist, under the names of its parameters.
std::vector<Buffer> buffers_of_latest_launch(const Agent& agent);

} // namespace offload::plugin
