#pragma once

namespace offload::agent {

/// If gdb is running a script or another launcher that started this process, asks gdb to attach to
/// this process instead. Returns when gdb has attached, or at once if gdb is busy with another
/// program.
void ask_for_debugger() noexcept;

} // namespace offload::agent
