#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Teaches the commands for kernels about target regions.
void add_region_commands(const Agent& agent, const Regions& regions);

} // namespace offload::plugin
