#pragma once

#include "server/agent/opencl/takeover.h"

namespace offload::agent::opencl {

struct Attempt {
    std::unique_ptr<Takeover> takeover; ///< It is in the queue, and has yet to be completed.
    std::string refusal;                ///< If there is none: why the vendor has to run the launch.
};

Attempt try_takeover(const LaunchRequest& request, Program::Slot& kernel, KernelSettings settings,
                     std::shared_ptr<Observer> observer);

} // namespace offload::agent::opencl
