#pragma once

namespace offload::plugin {

/// Lets a breakpoint's condition call a function in a program with several threads, as every
/// OpenCL program is. Before version 15, gdb fails at such a call and is unusable afterwards.
void allow_calls_in_conditions();

} // namespace offload::plugin
