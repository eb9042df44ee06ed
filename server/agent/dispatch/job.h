#pragma once

#include "server/agent/dispatch/dispatch.h"

namespace offload::agent {

/// Readies the engine for the launch, and returns the work that runs it. It must be called from the
/// program's own call, whose frame and annotation it keeps. Throws Error if the launch cannot run.
PendingLaunch::Work prepare_job(Launch launch, const ModelledLaunch* modelled);
/// For an adapter whose device is the engine itself: runs a launch that nobody wants to analyse.
/// Throws Error if it cannot.
void run_unanalysed(const Launch& launch, engine::Contents contents);
/// As `prepare_job`, for a launch that nobody wants to analyse, but that the vendor must not run.
PendingLaunch::Work prepare_unanalysed(Launch launch);

} // namespace offload::agent
