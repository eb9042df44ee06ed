#pragma once

#include "gdb-plugin/executor/agent.h"

namespace offload::plugin {

/// `offload buffer` and `info offload buffers`.
void add_buffer_commands(const Agent& agent);

} // namespace offload::plugin
