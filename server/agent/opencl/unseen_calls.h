// Extension functions that enqueue commands or set arguments, and that the agent does not know.
// They go to the vendor as they are, and the user is told that the run has a gap.
#pragma once

#include <string_view>

namespace offload::agent::opencl {

/// What to give the program in place of `function`, for which the agent has no hook.
void* watch_unknown_function(std::string_view name, void* function);
/// `forget` is called before each such command, to drop any knowledge that the command may make
/// untrue.
void before_unseen_commands(void (*forget)());

} // namespace offload::agent::opencl
