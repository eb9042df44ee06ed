#pragma once

#include "server/agent/opencl/takeover.h"

namespace offload::agent::opencl {

struct Attempt {
    std::unique_ptr<Takeover> takeover; ///< It is in the queue, and has yet to be completed.
    std::string refusal;                ///< If there is none: why the vendor has to run the launch.
};

Attempt try_takeover(const LaunchRequest& request, Program::Slot& kernel, KernelSettings settings,
                     std::shared_ptr<Observer> observer);
cl_int leave_to_vendor(const LaunchRequest& request);
/// `kernel` is null if there is no copy of it.
std::string name_for_results(const LaunchRequest& request, const Program::Slot* kernel);

/// Sends both of OpenCL's ways to launch a kernel to `Launcher`.
template <auto Launcher> void route_launches(cl_icd_dispatch& table) {
    table.clEnqueueNDRangeKernel = [](auto... arguments) { return Launcher({arguments...}); };
    table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, auto... events) {
        const size_t one = 1;
        return Launcher({queue, kernel, 1, nullptr, &one, &one, events..., CL_COMMAND_TASK});
    };
}

} // namespace offload::agent::opencl
