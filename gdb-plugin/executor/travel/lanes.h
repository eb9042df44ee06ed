#pragma once

#include "gdb-plugin/executor/travel/together.h"

namespace offload::plugin {

/// Helps those who are used to gdb-oneapi, where a work-item is a lane of a thread.
void add_lane_commands(Agent& agent, Group& group, Together& together);

} // namespace offload::plugin
