#pragma once

#include "server/agent/opencl/request.h"
#include "server/contracts/kernel.h"
#include "server/contracts/launch.h"

namespace offload::agent::opencl {

/// The launch's shape. Throws Error if the runtime might refuse it, so that the runtime decides.
Range plan_range(const LaunchRequest& request, const Kernel& kernel);

} // namespace offload::agent::opencl
