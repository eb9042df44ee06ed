#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Makes `step`, on a line of the host's that launches a kernel, end in that kernel.
class StepIn {
public:
    StepIn(Agent& agent, const Regions& regions);

    /// The agent may be loaded in the middle of the step.
    void tell_agent() const;

    /// The stepping thread is about to launch this kernel.
    void on_launch(const KernelRecord& kernel);
    void on_launch(const RegionLaunchRecord& region);
    void on_stop(const gdb::Stop& stop);
    void on_process_end() {
        entry_.reset();
        thread_ = 0;
    }
    /// Whether the stop that is being handled is only on the way.
    [[nodiscard]] bool is_under_way() const { return runs_on_; }

private:
    void before_step();
    void run_on(const std::function<void()>& prepare);
    void end_wait();
    [[nodiscard]] bool is_inside() const;

    Agent& agent_;
    const Regions& regions_;
    int thread_ = 0; ///< The one whose step is waiting for a launch.
    std::optional<gdb::Hook> entry_;
    bool runs_on_ = false;
};

} // namespace offload::plugin
