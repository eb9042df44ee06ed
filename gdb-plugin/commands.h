#pragma once

#include "gdb-plugin/core/device.h"

namespace offload::plugin {

/// Adds `preflight`, and the prefixes `offload` and `info offload`.
void add_common_commands();
/// Adds `offload item` and `offload break`.
void add_work_item_commands(Device& device);

} // namespace offload::plugin
