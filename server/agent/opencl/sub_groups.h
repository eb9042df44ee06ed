#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// The extension's function has this type too.
using GetSubGroupInfo = decltype(cl_icd_dispatch::clGetKernelSubGroupInfo);

/// Calls `real`, and changes its answer to agree with --sub-group-size.
cl_int get_sub_group_info(GetSubGroupInfo real, cl_kernel kernel, cl_device_id device,
                          cl_kernel_sub_group_info name, size_t input_size, const void* input,
                          size_t size, void* value, size_t* size_out);

} // namespace offload::agent::opencl
