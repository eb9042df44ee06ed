#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Once the program loads SYCL, this makes `step` skip SYCL's headers. It also adds what DPC++'s
/// own gdb script lacks: a printer for nd_item, and the index methods that conditions need.
void add_sycl_support(const Agent& agent);

bool is_sycl_program();

} // namespace offload::plugin
