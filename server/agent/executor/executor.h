#pragma once

#include "server/agent/executor/launch.h"

namespace offload::agent {

/// Runs the launch on this thread. Launches take turns, so that gdb sees one at a time.
void execute(const Launch& launch);

/// Sets aside the launch's stacks. Throws Error while there is still time to decline it.
void reserve_stacks(const Launch& launch);

enum class MemoryKind : uint8_t { private_memory = 0, local = 1, global = 2 };
/// For the running launch. The numbers are OpenCL C's fence flags.
MemoryKind memory_kind(const void* address);

} // namespace offload::agent
