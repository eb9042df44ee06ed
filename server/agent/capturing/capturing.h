#pragma once

#include "server/engine/engine.h"

namespace offload::agent {

/// Runs the launch in this process's engine, and saves it if the run asks for that. Under gdb, it
/// keeps the launch's input for `offload capture`. A capture that fails leaves a note, and does not
/// disturb the launch.
engine::RunOutcome run_and_capture(const Launch& launch, engine::Contents contents,
                                   const engine::RunContext& context,
                                   const engine::TrackedLaunch* tracked);

} // namespace offload::agent
