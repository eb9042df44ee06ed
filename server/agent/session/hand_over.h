#pragma once

namespace offload::agent {

/// In a process that a script or another launcher started, has gdb leave that and come here.
/// Returns when it has, or at once if gdb is busy with a program of its own.
void ask_for_debugger() noexcept;

} // namespace offload::agent
