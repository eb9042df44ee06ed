#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Where a work-item of the kernel stops at its first line; nothing if it has no debug info.
std::optional<uint64_t> first_stop_in(const KernelRecord& record);

/// Makes `step` enter the kernel or target region that the host's current line launches.
class StepIn {
public:
    StepIn(Agent& agent, const Regions& regions);

    /// Tells the agent which thread is stepping. This has to be repeated if the agent is loaded in
    /// the middle of the step.
    void tell_agent() const;

    /// The stepping thread is about to launch this kernel.
    void on_launch(const KernelRecord& kernel);
    void on_launch(const RegionLaunchRecord& region);
    void on_stop(const gdb::Stop& stop);
    void on_process_end() {
        entry_.reset();
        thread_ = 0;
    }
    /// Whether the current stop is one of ours on the way into the kernel. The user's step goes on
    /// after it.
    [[nodiscard]] bool is_under_way() const { return running_to_entry_; }

private:
    void before_step();
    bool leave_agents_stop();
    void run_on(const std::function<void()>& prepare);
    void run_to_entry(const std::function<void()>& prepare);
    void stop_awaiting_launch();
    [[nodiscard]] bool is_in_kernel() const;

    Agent& agent_;
    const Regions& regions_;
    int thread_ = 0; ///< The thread whose step is waiting for a launch.
    std::optional<gdb::Hook> entry_;
    bool running_to_entry_ = false;
};

} // namespace offload::plugin
