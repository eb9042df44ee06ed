// Follows user events and callbacks, which decide whether a thread may wait. It also makes the
// event of a launch that was taken over look like a kernel's.
#pragma once

#include "server/agent/opencl/runtime.h"

#include <optional>

namespace offload::agent::opencl {

/// Whether this thread can wait for queued commands. It cannot if they may depend on a user event
/// that the program has yet to set, or if the thread is the runtime's own.
bool may_block();
bool is_in_callback();
/// Whether it is an unset user event, to which the program has only one reference.
bool is_last_reference_to_unset(cl_event event);

inline bool has_ended(cl_event event) {
    return info<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <=
           CL_COMPLETE;
}

/// Makes the marker `done` pass for a kernel's event. The kernel began when `ready` ended.
void disguise(cl_event done, Event ready, cl_command_type type);

/// A command's profiling times, on the device's clock.
struct Times {
    cl_ulong queued = 0;
    cl_ulong start = 0;
    cl_ulong end = 0;
};
/// Makes a user event of ours that has been set pass for the event of a command in `queue`.
void disguise(cl_event set, cl_command_queue queue, cl_command_type type,
              std::optional<Times> times);

} // namespace offload::agent::opencl
