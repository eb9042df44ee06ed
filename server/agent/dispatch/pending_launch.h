#pragma once

#include "server/agent/dispatch/device_launch.h"
#include "server/agent/session/program.h"
#include "server/base/error.h"

namespace offload::agent {

/// A launch that the program is asking its API for. Each adapter implements this, and `dispatch`
/// decides what becomes of it.
class PendingLaunch {
public:
    /// The API's own status for the program's call. It is 0 for success.
    using Status = int32_t;
    /// Runs the launch in the engine, and returns whether that went well. It gets no contents if a
    /// command before the launch has failed. `is_late` says that the program's call has returned.
    using Work = std::function<bool(std::optional<engine::Contents> contents, bool is_late)>;

    PendingLaunch() = default;
    PendingLaunch(const PendingLaunch&) = delete;
    PendingLaunch& operator=(const PendingLaunch&) = delete;
    virtual ~PendingLaunch() = default;

    // These are cheap, so that a launch that nobody wants stays fast.

    /// Our copy of the kernel; null if there is none.
    [[nodiscard]] virtual const LoadedKernel* kernel() const = 0;
    /// The runtime's name for the kernel.
    [[nodiscard]] virtual std::string vendor_name() const = 0;
    [[nodiscard]] virtual bool has_work_items() const = 0;
    /// Fills in the sizes and arguments as the program gave them, for gdb to show.
    virtual void show(LaunchRecord& record) const = 0;
    virtual Status run_on_device() = 0;

    // A takeover calls these three in order. If either of the first two throws Error, the launch
    // goes to the vendor, with the error as the reason.

    virtual Launch describe() = 0;
    /// Keeps the launch's place among the queue's commands, and asks for its memory.
    virtual void take_place() = 0;
    /// Calls `work` once the host can reach the launch's blocks: now, or later on another thread.
    virtual void with_memory(Work work) = 0;

    // A comparison takes a launch over, runs it on the device, and takes it over again for the
    // result.

    /// Whether something other than the engine would run the launch.
    [[nodiscard]] virtual bool has_device() const { return true; }
    /// Makes the next of those steps follow the one before. Only the last signals the program's
    /// event.
    virtual void begin_step(bool /*is_last*/) {}

    // A check of bounds calls `describe` between these two. If any of the three throws Error, the
    // launch is taken over, with the error as the reason.

    /// What kind of device copy the launch's device can run.
    [[nodiscard]] virtual DeviceTarget device_target() const { throw Error("it has no GPU"); }
    /// Gives the device the copy, in the place of the vendor's kernel.
    virtual ReportAwaiter start_device_copy(const DeviceLaunch& /*launch*/) {
        throw Error("it has no GPU");
    }

    // Only a checked run calls these.

    /// Says which limit the launch exceeds, of those that a GPU enforces and a CPU's runtime may
    /// not. It is empty if there is none.
    [[nodiscard]] virtual std::string find_excess() const { return {}; }
    /// The status with which a GPU's runtime refuses such a launch.
    [[nodiscard]] virtual Status status_for_excess() const = 0;
};

} // namespace offload::agent
