#include "server/agent/opencl/device_clock.h"

#include <ctime>

namespace offload::agent::opencl {

namespace {

/// Like a device's, this clock is not sped up or slowed down to follow a time server.
std::chrono::nanoseconds raw_time() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace

void DeviceClock::set_by(cl_device_id device, cl_event event) {
    if (const auto end =
            info<cl_ulong>(next.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
        end != 0) {
        device_ = device;
        device_time_ = end;
        host_time_ = raw_time();
    }
}

void DeviceClock::refresh(cl_command_queue queue, cl_device_id device,
                          std::chrono::nanoseconds limit) {
    if (device != device_) {
        forget();
    } else if (raw_time() - host_time_ < limit) {
        return;
    }
    // Intel's markers have no times of their own, so this is a fill.
    const cl_uint zero = 0;
    const Memory scratch(
        next.clCreateBuffer(info<cl_context>(next.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
                            CL_MEM_READ_WRITE, sizeof zero, nullptr, nullptr));
    Event filled;
    if (next.clEnqueueFillBuffer(queue, scratch.get(), &zero, sizeof zero, 0, sizeof zero, 0,
                                 nullptr, filled.address()) == CL_SUCCESS &&
        next.clWaitForEvents(1, filled.address()) == CL_SUCCESS) {
        set_by(device, filled.get());
    }
}

std::optional<cl_ulong> DeviceClock::now() const {
    return device_ != nullptr ? std::optional(device_time_ + (raw_time() - host_time_).count())
                              : std::nullopt;
}

} // namespace offload::agent::opencl
