#pragma once

#include "server/agent/dispatch/pending_launch.h"
#include "server/agent/host_model/queues.h"

namespace offload::agent {

/// What the host model knows about a launch of a checked program.
struct ModelledLaunch {
    const Submission& submission;
    const Bindings& bindings;
};

/// Decides whether the engine or the vendor runs a launch, carries that out, and accounts for it
/// to gdb and in the results. Every launch of every API passes through here.
PendingLaunch::Status dispatch(PendingLaunch& pending, const ModelledLaunch* modelled = nullptr);

} // namespace offload::agent
