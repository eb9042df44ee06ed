#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Adds `offload capture`.
void add_capture_command(const Agent& agent, const Path& run_directory);

} // namespace offload::plugin
