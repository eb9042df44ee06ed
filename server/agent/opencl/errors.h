#pragma once

#include "server/agent/opencl/runtime.h"

namespace offload::agent::opencl {

/// The name and number of a status, as in "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int status);

/// Throws Error with `what` and the status's name, unless the status is CL_SUCCESS.
inline void require_success(cl_int status, const std::string& what) {
    if (status != CL_SUCCESS) {
        throw Error(what + ": " + error_name(status));
    }
}

} // namespace offload::agent::opencl
