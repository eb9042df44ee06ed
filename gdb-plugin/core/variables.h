#pragma once

#include "gdb-plugin/core/device.h"

namespace offload::plugin {

/// Sets $_workitem_global_id and its siblings, or makes them void.
void publish(const std::optional<WorkItem>& item);
/// Makes the same variables follow the WorkItemIds at `address` while the program runs.
void publish_live(uint64_t address);
/// Lets expressions use get_global_id and its like, which gdb cannot call. They are macros, so they
/// would hide SYCL's methods of the same names.
void define_work_item_functions();

} // namespace offload::plugin
