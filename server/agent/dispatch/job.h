#pragma once

#include "server/agent/dispatch/dispatch.h"

namespace offload::agent {

/// Readies the engine for the launch, and returns the work that runs it. It must be called from the
/// program's own call, whose frame and annotation it keeps. Throws Error if the launch cannot run.
PendingLaunch::Work prepare_job(Launch launch, const ModelledLaunch* modelled);

} // namespace offload::agent
