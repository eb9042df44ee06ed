#pragma once

#include "server/agent/opencl/runtime.h"

#include <algorithm>

namespace offload::agent::opencl {

/// The arguments of clEnqueueNDRangeKernel, as the program gave them.
struct LaunchRequest {
    cl_command_queue queue = nullptr;
    cl_kernel kernel = nullptr;
    cl_uint dimensions = 0;
    const size_t* offset = nullptr;
    const size_t* global = nullptr;
    const size_t* local = nullptr;
    cl_uint wait_count = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;
    cl_command_type type = CL_COMMAND_NDRANGE_KERNEL;
    bool is_inner_step = false; ///< `event` is our own, and the program never sees it.

    [[nodiscard]] bool is_empty() const {
        return global == nullptr || std::count(global, global + std::min(dimensions, 3U), 0) > 0;
    }
    [[nodiscard]] cl_device_id device() const {
        return info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    }
    [[nodiscard]] cl_context context() const {
        return info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
    }
};

} // namespace offload::agent::opencl
