// Has the vendor's driver build and run device copies.
#pragma once

#include "server/agent/dispatch/device_launch.h"
#include "server/agent/level_zero/stream.h"

#include <span>

namespace offload::agent::level_zero {

/// What the device's driver takes. Throws Error if it cannot run a device copy.
DeviceTarget target_for(Device device);

/// A device copy as the driver has built it. The streams' lock protects it.
class BuiltCopy {
public:
    /// `flags` are those that the program built its own module with.
    BuiltCopy(const Stream& stream, const DeviceLaunch& launch, const std::string& flags);
    BuiltCopy(const BuiltCopy&) = delete;
    BuiltCopy& operator=(const BuiltCopy&) = delete;
    ~BuiltCopy();

    /// Appends the launch in the step's place. If this throws Error, nothing has been appended.
    ReportAwaiter append(Stream& stream, const Step& step, const DeviceLaunch& launch,
                         bool uses_sub_groups);

private:
    void build(const Stream& stream, const DeviceLaunch& launch, const std::string& flags);
    void set_arguments(const DeviceLaunch& launch);

    Context context_;
    std::string problem_; ///< Why there is no kernel.
    ze_module_handle_t module_ = nullptr;
    ze_kernel_handle_t kernel_ = nullptr;
    Size3 offset_{};                              ///< The global offset that the kernel has.
    std::span<device_report::TestRecord> report_; ///< In shared memory.
};

} // namespace offload::agent::level_zero
