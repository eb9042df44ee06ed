#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Tells the user what can and cannot stop whenever they attach to a process.
void explain_attaches(const Agent& agent, const Path& run_directory);

} // namespace offload::plugin
