// Registers the agent as an OMPT tool, so that the runtime reports allocations, transfers and
// teams.
#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp::llvm {

/// The directive that this thread is carrying out, or null.
extern thread_local const Directive* current_directive;
/// Whether libomptarget reports to the agent. It does not where it cannot open libomp.so.
bool tool_is_active();

} // namespace offload::agent::openmp::llvm
