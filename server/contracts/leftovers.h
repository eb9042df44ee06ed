// The processes that outlive a run which was cut short.
#pragma once

#include "server/base/files.h"

#include <csignal>

namespace offload {

/// What the server gets when the command that started it is gone.
constexpr int orphan_signal = SIGUSR1;

/// Kills the processes in `session` that have this run's environment, and returns their number.
/// One that has started a session of its own means to stay, as daemons do, and is left alone.
size_t end_leftovers(const Path& run_directory, pid_t session);

} // namespace offload
