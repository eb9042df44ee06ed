#pragma once

#include "gdb-plugin/executor/agent.h"

namespace offload::plugin {

/// Makes `step`, on a line of the host's that launches a kernel, end in that kernel.
class StepIn {
public:
    explicit StepIn(Agent& agent);

    /// The stepping thread is about to launch this kernel.
    void on_launch(const KernelRecord& kernel);
    void on_stop(const gdb::Stop& stop);
    void on_process_end() { entry_.reset(); }
    /// Whether the stop that is being handled is only on the way.
    [[nodiscard]] bool is_under_way() const { return runs_on_; }

private:
    void before_step();

    Agent& agent_;
    std::optional<gdb::Hook> entry_;
    bool runs_on_ = false;
};

} // namespace offload::plugin
