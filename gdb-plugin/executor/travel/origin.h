#pragma once

#include "gdb-plugin/executor/travel/travel.h"

namespace offload::plugin {

/// Adds `offload origin`.
void add_origin_command(Agent& agent, Group& group, Travel& travel);

} // namespace offload::plugin
