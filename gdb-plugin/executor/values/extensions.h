#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Adds the convenience function to which the modules' macros pass calls of built-ins, and repairs
/// `&&` once there is a module.
void support_kernel_expressions(const Agent& agent);
/// Adds the printers and methods of SYCL's types to the selected inferior.
void add_sycl_types(const Agent& agent);

} // namespace offload::plugin
