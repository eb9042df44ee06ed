#pragma once

#include "server/contracts/messages.h"
#include "server/engine/context/run_context.h"

namespace offload::agent {

/// What the client asked for. Its checks are none in a run that only debugs.
const Analysis& analysis();
/// The part of the analysis that concerns the engine.
/// In a process that is not of interest, they ask for no analysis.
const engine::Settings& engine_settings();
std::string process_name();
/// Whether this process is the executable that the user named, or the user named none.
bool is_of_interest();
/// Whether this process is being checked.
bool is_analysed();
/// Whether a suppression silences the finding, or gdb is to stop only at others.
bool is_silenced(Finding finding);

} // namespace offload::agent
