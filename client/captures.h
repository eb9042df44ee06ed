// The commands `capture` and `replay`, and what captures add to the other commands.
#pragma once

#include "client/results/results.h"
#include "client/session.h"

namespace offload::client {

int perform(const CaptureOptions& options);
int perform(const ReplayOptions& options);

/// Creates the folder, and throws Error unless a file can be written in it.
void make_output_directory(const Path& directory);
/// Moves the captures of a check's new findings from its run's folder to `directory`. Returns what
/// to tell the user.
Strings deliver_captures(const Results& results, const Path& directory);
/// Lets gdb make captures, and readies it for the program if that is a replay.
void prepare_gdb_for_captures(Command& gdb, const Session& session, const LaunchOptions& launch);

} // namespace offload::client
