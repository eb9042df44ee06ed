#pragma once

#include "client/results/directory.h"
#include "client/server.h"

namespace offload::client {

/// Runs the program on this terminal, until it ends or the user stops the run.
Ending supervise(const Command& program, const Server& server, const Path& run,
                 bool shows_progress);
/// As in "3 launches and 1 finding; kernel blur is at 40%".
std::string progress_of(const Path& run);

} // namespace offload::client
