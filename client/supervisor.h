#pragma once

#include "server/common/process.h"

namespace offload::client {

/// Runs the program on our own streams and terminal, and shows how far its checks in `run` have
/// got. A signal that would end us ends the program, so that there is still a report.
Outcome supervise(const Command& program, const Path& run);

} // namespace offload::client
