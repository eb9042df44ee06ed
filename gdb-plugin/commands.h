#pragma once

#include "gdb-plugin/core/device.h"

namespace offload::plugin {

/// `preflight`, and the prefixes `offload` and `info offload`.
void add_common_commands();
/// `offload item` and `offload break`.
void add_work_item_commands(Device& device);

} // namespace offload::plugin
