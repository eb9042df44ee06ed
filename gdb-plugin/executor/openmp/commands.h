#pragma once

#include "gdb-plugin/executor/state/regions.h"
#include "gdb-plugin/gdb/expressions.h"

namespace offload::plugin {

/// Teaches the commands for kernels about target regions.
void add_region_commands(const Agent& agent, const Regions& regions);
/// The number that a mapped variable is made of, if the selected frame knows it.
std::optional<gdb::Type> element_of(const std::string& mapped_name);

} // namespace offload::plugin
