#pragma once

#include "gdb-plugin/executor/reports/misses.h"

namespace offload::plugin {

/// Adds `info offload kernels` and `info offload breakpoints`.
void add_info_commands(const Agent& agent, const Misses& misses);

} // namespace offload::plugin
