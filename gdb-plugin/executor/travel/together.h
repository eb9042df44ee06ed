#pragma once

#include "gdb-plugin/executor/travel/travel.h"

namespace offload::plugin {

/// Brings a work-group to one line, and steps it as a whole.
class Together {
public:
    Together(Agent& agent, Group& group, Travel& travel);

    void on_stop();
    /// Brings the group to this line. It says so only if something is worth saying, or if asked to.
    void gather(bool always_reports);

private:
    void set_lockstep(bool is_on);
    void gather_if_apart();
    /// `outward` says how many frames above the selected one the step can end in at the deepest.
    void before_step(std::optional<uint32_t> outward);
    void prepare_step(uint32_t depth);
    /// Lists the work-items by the line that each is at.
    void show_lines() const;

    Agent& agent_;
    Group& group_;
    Travel& travel_;
    bool is_on_ = false;
    bool has_run_apart_ = true;
};

} // namespace offload::plugin
