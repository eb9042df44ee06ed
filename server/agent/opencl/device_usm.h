// The engine cannot reach a GPU's device USM, and its addresses may be ones that no process can
// map. So the program gets shared USM in its place, which the driver keeps on the GPU until the
// host touches it. Its addresses are the same on both sides, so pointers stored in it stay valid.
#pragma once

#include "server/agent/opencl/runtime.h"

#include <CL/cl_ext.h>

namespace offload::agent::opencl {

// These replace the vendor's functions, and take the vendor's function as their first argument.

void* allocate_device_usm(clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                          const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                          cl_int* status);
/// Answers a query as for device USM, if that is what the program asked for.
cl_int describe_usm(clGetMemAllocInfoINTEL_fn real, cl_context context, const void* pointer,
                    cl_mem_info_intel name, size_t size, void* value, size_t* size_out);

} // namespace offload::agent::opencl
