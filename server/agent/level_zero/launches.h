#pragma once

#include "server/agent/level_zero/modules.h"
#include "server/agent/level_zero/streams.h"

namespace offload::agent::level_zero {

/// A launch as it was appended.
struct RecordedLaunch {
    std::shared_ptr<KernelRecord> kernel;
    KernelSettings settings;
    ze_group_count_t groups;
    decltype(next.zeCommandListAppendLaunchKernel) append;

    /// Why the engine can never run it; empty if it may.
    [[nodiscard]] std::string obstacle() const;
    /// Passes it to `dispatch`. The device has it already if `is_on_device`.
    ze_result_t run(Streams& streams, const Step& step, Stream& stream,
                    const Submission* submission, bool is_on_device) const;
};

/// Tells the user that our own device, where there is no vendor to turn to, has refused a launch.
void say_cannot_run(const std::string& kernel, const std::string& reason);

} // namespace offload::agent::level_zero
