#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Adds `offload buffer` and `info offload buffers`.
void add_buffer_commands(const Agent& agent, const Regions& regions);

} // namespace offload::plugin
