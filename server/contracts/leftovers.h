// Ends the processes that remain after a run was cut short.
#pragma once

#include "server/base/files.h"

#include <csignal>

namespace offload {

/// The signal that the server receives when the command that started it has died.
constexpr int orphan_signal = SIGUSR1;

/// Kills the processes in `session` that have this run's environment, and returns their number. A
/// process that has started its own session, as a daemon does, is left alone.
size_t end_leftovers(const Path& run_directory, pid_t session);

} // namespace offload
