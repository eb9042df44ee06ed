#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// After a crash, or after Ctrl-C in a kernel that the vendor is running, this runs the program
/// again with checks, to find the kernel line and the work-item at fault.
void diagnose(const Agent& agent, const std::string& signal);

} // namespace offload::plugin
