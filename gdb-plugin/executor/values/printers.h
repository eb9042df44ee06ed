#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/gdb/extensions.h"

namespace offload::plugin {

/// Returns nothing for a type of SYCL's that is left to gdb, or to DPC++'s own script.
std::optional<gdb::Printed> print_sycl_value(const Agent& agent, const gdb::Value& value);

} // namespace offload::plugin
