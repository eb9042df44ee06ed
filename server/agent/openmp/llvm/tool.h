// The agent as an OMPT tool, which hears of allocations, transfers and teams.
#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp::llvm {

/// The one that this thread is carrying out; null if there is none.
extern thread_local const Directive* current_directive;
/// Whether libomptarget reports to the agent. It does not where it cannot open libomp.so, as under
/// ThreadSanitizer.
bool tool_is_active();

} // namespace offload::agent::openmp::llvm
