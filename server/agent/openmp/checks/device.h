// Checks a region's accesses without recompiling it, by making those that may be wrong fault.
//
// We protect each page that holds stale or unwritten bytes, or an end of a block. When an access
// faults there, we check it. The thread then runs a copy of the instruction with a GS prefix, which
// sends the access to the arena's unprotected twin.
//
// An access to the host's memory does not fault. To find those, we also put a trap on each
// instruction that accesses memory, and check the first few addresses that it uses.
#pragma once

#include "server/agent/openmp/checks/device_code.h"

namespace offload::agent::openmp {

/// A program with `requires unified_shared_memory` may use the host's memory in its regions.
void allow_host_pointers();
void add_device_code(DeviceCode code);
/// Only one region is watched at a time.
void watch_device(const Directive& region);
void unwatch_device();

} // namespace offload::agent::openmp
