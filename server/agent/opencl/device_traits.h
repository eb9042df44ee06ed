#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// What the device's own compiler would tell these units about the device.
DeviceTraits describe_device(cl_context context, cl_device_id device,
                             const std::vector<Unit>& units);
/// The device's version in the form of __OPENCL_VERSION__, such as 300.
int opencl_version(cl_device_id device);

Processor processor_of(cl_device_id device);

} // namespace offload::agent::opencl
