// Has the vendor's driver build and run device copies.
#pragma once

#include "server/agent/dispatch/device_launch.h"
#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/request.h"

namespace offload::agent::opencl {

/// What the device's driver takes. Throws Error if it cannot run a device copy.
DeviceTarget target_for(cl_device_id device);
/// Enqueues the copy in the place of the request's kernel. The request must ask for an event, and
/// the caller must have the turn to submit. If this throws Error, nothing has been enqueued.
ReportAwaiter enqueue_device_copy(const LaunchRequest& request, const KernelSettings& settings,
                                  const DeviceLaunch& launch);
/// Makes the table give up a context's copies when the program releases the context.
void follow_contexts(cl_icd_dispatch& table);

} // namespace offload::agent::opencl
