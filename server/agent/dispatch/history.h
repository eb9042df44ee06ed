// Tells gdb of launches, whether they are taken over or not.
#pragma once

#include "server/agent/dispatch/pending_launch.h"

namespace offload::agent {

/// Records a launch of a kernel that we have a copy of, and lets gdb stop before it is made.
LaunchRecord& announce(const PendingLaunch& pending);
/// Counts a launch, and tells the plugin what became of it. Each outcome and reason is told only
/// once for a kernel.
void record_fate(const LoadedKernel& kernel, KernelLaunched::Fate fate, const std::string& reason);

} // namespace offload::agent
