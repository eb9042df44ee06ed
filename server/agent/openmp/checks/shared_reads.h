// Finds a region's reads of what the host has changed and not sent, under libgomp.
//
// There the region uses the host's own memory, whose pages we cannot protect. So when a mapping has
// such bytes, we put a trap on each instruction of the region that accesses memory.
#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp {

/// Only one region is watched at a time.
void watch_shared_reads(const Directive& region);
/// Returns whether all of the region's accesses were seen.
bool unwatch_shared_reads();

} // namespace offload::agent::openmp
