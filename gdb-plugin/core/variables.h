// The convenience variables, such as $_workitem_global_id, that describe the work-item in focus.
#pragma once

#include "gdb-plugin/core/device.h"

namespace offload::plugin {

/// Sets the variables from `item`, or makes them void if there is none.
void publish(const std::optional<WorkItem>& item);
/// Makes the variables follow the WorkItemIds at `address`, so that conditions can use them while
/// the program runs.
void publish_live(uint64_t address);
/// Lets expressions use get_global_id and similar functions, which gdb cannot call. We define them
/// as macros, so in a SYCL program they would hide the methods of the same names.
void define_work_item_functions();

} // namespace offload::plugin
