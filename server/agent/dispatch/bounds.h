// Checks a launch's bounds on its GPU, where that can be done.
#pragma once

#include "server/agent/dispatch/dispatch.h"
#include "server/results/process_log.h"

namespace offload::agent {

/// Whether this run checks launches on their GPUs, and so counts where each was checked.
bool prefers_device();

struct DeviceAttempt {
    /// Waits for the launch, and reports its faults. It is empty if the launch has not started.
    std::function<PendingLaunch::Status()> finish;
    Placement placement; ///< If it has not, this says why.
};

/// Starts the launch on its GPU, with tests of its bounds. The launch must have a kernel.
DeviceAttempt try_on_device(PendingLaunch& pending, const ModelledLaunch& modelled);

} // namespace offload::agent
