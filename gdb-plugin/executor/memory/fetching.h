// Reads a device's memory while the program is stopped in the host's code.
#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/contracts/inspection.h"

namespace offload::plugin {

/// The program's buffers, images, allocations and mappings, as the agent lists them.
std::vector<MemoryRecord> memory_records(const Agent& agent);
/// May call a function in the program. Throws Error if that is not safe, or fails.
std::string fetch_memory(const Agent& agent, const MemoryRecord& memory, uint64_t offset,
                         uint64_t size);
/// The cl_mem of the sycl::buffer at `address`, or 0 if it has none. Calls a function too.
uint64_t find_sycl_buffer(const Agent& agent, uint64_t address);

} // namespace offload::plugin
