#pragma once

#include "server/agent/opencl/runtime.h"

#include <CL/cl_ext.h>

namespace offload::agent::opencl {

/// Calls `real`, and changes its answer to agree with --sub-group-size.
cl_int get_sub_group_info(clGetKernelSubGroupInfoKHR_fn real, cl_kernel kernel, cl_device_id device,
                          cl_kernel_sub_group_info name, size_t input_size, const void* input,
                          size_t size, void* value, size_t* size_out);

} // namespace offload::agent::opencl
