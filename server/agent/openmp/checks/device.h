// Checks a region's accesses in the compiler's own code, by making the doubtful ones fault.
//
// Pages that hold doubtful bytes, or the ends of a block, are protected. An access to one is
// judged, and then made by a copy of its instruction whose GS prefix leads to the arena's twin.
// Probes on the instructions themselves see the first few addresses of each, wherever those point.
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
