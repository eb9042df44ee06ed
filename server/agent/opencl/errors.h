#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// As in "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int status);

} // namespace offload::agent::opencl
