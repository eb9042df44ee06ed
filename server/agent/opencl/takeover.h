#pragma once

#include "server/agent/dispatch/pending_launch.h"
#include "server/agent/opencl/device_memory.h"
#include "server/agent/opencl/device_turn.h"

namespace offload::agent::opencl {

/// One launch that runs in the engine in the vendor's place. The real queue keeps it in order:
///
///     the wait list -> maps -> ready ... the kernel runs ... ran -> unmaps -> done
///
/// `ran` is a user event that we set afterwards, and `done` passes for the kernel's event.
class Takeover {
public:
    /// Plans the launch, and adds nothing to the queue. Throws Error if it cannot be taken over.
    Takeover(const LaunchRequest& request, const Kernel& kernel, KernelSettings settings);

    [[nodiscard]] const DeviceMemory& memory() const { return memory_; }
    /// Waits until the launch has the device to itself, if it needs that.
    void await_device(const LaunchRequest& request);
    /// Puts the commands in the queue. If it throws, what it did enqueue has no effect.
    void enqueue(const LaunchRequest& request);
    /// Whether other threads' commands may join the queue before the kernel has run.
    [[nodiscard]] bool holds_queue() const { return done_.get() != nullptr; }
    /// Runs the kernel now if this thread may wait for the queue, and on a worker if not.
    static void complete(std::unique_ptr<Takeover> takeover, const LaunchRequest& request,
                         PendingLaunch::Work work);

private:
    static void defer(std::unique_ptr<Takeover> takeover);
    Event marker(cl_uint count, const cl_event* wait_list);
    Event marker(cl_event first, const std::vector<Event>& rest);
    void enqueue_unmaps();
    void give_event(const LaunchRequest& request);
    void run(cl_int ready_status, bool is_late) noexcept;

    PendingLaunch::Work work_;
    DeviceMemory memory_;
    cl_command_queue queue_;
    cl_context context_;
    bool can_block_;
    SoleTurn sole_turn_;
    Memory scratch_;
    Event ready_;
    Event ran_;
    Event done_;
};

} // namespace offload::agent::opencl
