#pragma once

#include "server/agent/opencl/runtime.h"

#include <chrono>
#include <optional>

namespace offload::agent::opencl {

/// Tells the time as a device's profiling does, from the end of a real command and the host's time
/// since. The host learns of that end a little late, so this clock is a little slow. A command that
/// is enqueued after a reading therefore never seems to come before it.
class DeviceClock {
public:
    /// The event has just ended.
    void set_by(cl_device_id device, cl_event event);
    /// A command is about to run, whose end the clock might not have reached.
    void forget() { device_ = nullptr; }
    /// Sets the clock with a command of its own, unless it was set within `limit`. The queue must
    /// be idle, and have profiling on.
    void refresh(cl_command_queue queue, cl_device_id device, std::chrono::nanoseconds limit);
    [[nodiscard]] std::optional<cl_ulong> now() const;

private:
    cl_device_id device_ = nullptr;
    cl_ulong device_time_ = 0;
    std::chrono::nanoseconds host_time_{};
};

} // namespace offload::agent::opencl
