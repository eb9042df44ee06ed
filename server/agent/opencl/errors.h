#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// The name and number of a status, as in "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int status);

} // namespace offload::agent::opencl
