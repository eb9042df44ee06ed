#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Extends the commands for kernels, so that they work for target regions too.
void add_region_commands(const Agent& agent, const Regions& regions);

} // namespace offload::plugin
