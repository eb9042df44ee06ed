#pragma once

#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/request.h"

namespace offload::agent::opencl {

/// Records a launch for gdb, and lets it stop or take an interest before the launch is made.
LaunchRecord& announce_launch(const LaunchRequest& request, const Program::Slot& kernel);

} // namespace offload::agent::opencl
