#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// What the device's own compiler would tell these units about the device.
DeviceTraits describe_device(cl_context context, cl_device_id device,
                             const std::vector<Unit>& units);
/// As in __OPENCL_VERSION__.
int opencl_version(cl_device_id device);

} // namespace offload::agent::opencl
