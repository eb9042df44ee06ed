#pragma once

#include "server/agent/opencl/runtime.h"
#include "server/base/host_stack.h"

namespace offload::agent::opencl::checked {

/// The program has been given this event, and must release it.
void count_event(cl_event event, const HostStack& stack);
/// Wraps the functions that are in the table by then.
void count_objects(cl_icd_dispatch& table);

} // namespace offload::agent::opencl::checked
