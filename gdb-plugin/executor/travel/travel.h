#pragma once

#include "gdb-plugin/executor/stepping/lifted_traps.h"
#include "gdb-plugin/executor/travel/edits.h"
#include "gdb-plugin/executor/travel/tick_calls.h"

namespace offload::plugin {

/// Has the engine carry out an errand, and stops the program where that ends.
class Travel {
public:
    Travel(Agent& agent, Group& group) : agent_(agent), group_(group), edits_(agent, group) {}

    /// Starts an errand for the selected frame. Throws Error if the launch cannot run again here.
    [[nodiscard]] Errand plan(Errand::Goal goal) const;
    [[nodiscard]] Timeline timeline() const { return Timeline::of(agent_).value(); }
    /// Returns when the program has stopped. If that is at a breakpoint or for another reason of
    /// gdb's own, gdb has shown the stop, and this returns nothing.
    std::optional<Arrival> go(Errand errand);
    /// Shows the line and the work-item, as after a step.
    void show_stop(bool names_function = false) const;
    /// Ticks stay calls after an errand for as long as this is set.
    void keep_tick_calls(bool keeps) { keeps_tick_calls_ = keeps; }
    void turn_tick_calls_on() { tick_calls_.turn_on(timeline()); }
    [[nodiscard]] bool is_under_way() const { return errand_.has_value(); }
    [[nodiscard]] bool has_arrived() const { return arrival_.has_value(); }

    /// The engine's signal about how the errand stands.
    void on_arrival();
    void on_stop(const gdb::Stop& stop);
    void on_process_end();

private:
    void leave_library();
    void depart();
    void lift_scope_traps();
    void resume();
    void run_until_arrival();
    void stop_at_present(uint64_t address);

    Agent& agent_;
    Group& group_;
    Edits edits_;
    TickCalls tick_calls_;
    bool keeps_tick_calls_ = false;
    LiftedTraps lifted_;
    std::string last_signal_;
    std::optional<Moment> crash_; ///< The last moment at which a work-item faulted.

    std::optional<Errand> errand_;
    std::optional<Arrival> arrival_;
    std::optional<gdb::Hook> hook_;
    bool hook_is_armed_ = false;
    bool can_return_to_present_ = false;
    bool is_shown_by_gdb_ = false;
    uint64_t departed_from_ = 0;
};

} // namespace offload::plugin
