#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// After a crash, or Ctrl-C in a kernel that the vendor runs, finds the kernel line and the
/// work-item by running the program again, checked.
void diagnose(const Agent& agent, const std::string& signal);

} // namespace offload::plugin
