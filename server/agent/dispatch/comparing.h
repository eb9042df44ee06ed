#pragma once

#include "server/agent/dispatch/dispatch.h"

namespace offload::agent {

/// Prepares to run the launch in the engine, then on the device, and then to compare the results.
/// The returned function does all that, and gives the status of the program's call. Throws Error if
/// the launch must simply be left to the vendor.
std::function<PendingLaunch::Status()> prepare_comparison(PendingLaunch& pending,
                                                          const ModelledLaunch& modelled);

} // namespace offload::agent
