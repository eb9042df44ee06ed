// What can be seen of a work-group that runs in a kernel's fast copy, which has no debug info.
#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Whether a library is one of our compiled modules.
bool is_module(const std::string& library);
/// The selected thread's innermost frame in a fast copy, if it is running one.
std::optional<gdb::Frame> fast_copy_frame(const Agent& agent);
/// The innermost loop that the work-item with this frame is in. Only while it is in one are the
/// agent's ids certain to be that work-item's. Runs a command.
std::optional<gdb::Place> loop_in_fast_copy(const gdb::Frame& frame);

} // namespace offload::plugin
