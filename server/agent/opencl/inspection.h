// Lets the plugin show a device's memory while the program is stopped in the host's code.
#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// Wraps what is in the table, to list the buffers, images and mappings that the program has.
void list_memory_objects(cl_icd_dispatch& table);
/// Offers the plugin the functions that `Inspection` names. `table` is the one that the program
/// calls.
void offer_fetching(const cl_icd_dispatch& table);

} // namespace offload::agent::opencl
