#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Once the program loads SYCL, this makes `step` skip SYCL's headers. It also adds the printers
/// and methods of SYCL's types.
void add_sycl_support(const Agent& agent);

bool is_sycl_program();

} // namespace offload::plugin
