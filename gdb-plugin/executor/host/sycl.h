#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Once a program loads SYCL, makes `step` skip its headers, and adds what DPC++'s own gdb script
/// lacks: an nd_item that prints, and the index methods that conditions need.
void add_sycl_support(const Agent& agent);

bool is_sycl_program();

} // namespace offload::plugin
