#pragma once

#include "gdb-plugin/executor/group/items.h"

namespace offload::plugin {

/// Moves the focus among a launch's work-items, and shows them side by side.
class Group {
public:
    explicit Group(Agent& agent);

    /// Throws Error with the reason if it cannot.
    void move_to(const Triple& global_id);
    /// Whether the program is running on our behalf, to reach a work-item.
    [[nodiscard]] bool is_moving() const { return moving_; }
    void on_sought_start();
    void on_resume();
    void on_process_end();

private:
    void require_kernel() const;
    void switch_to(const Item& item);
    void run_on_to(const Triple& global_id);
    /// Runs the program, deaf to the user's breakpoints, until something of ours stops it.
    void run_quietly();
    void stop_at(uint64_t address, uint64_t serial);
    void check_not_started(const Triple& global_id) const;
    /// One text for each work-item, folded into ranges. `look` is called with that one in view.
    void tabulate(const std::function<std::string(const Item&)>& look, bool needs_view);
    void list_items();
    void print_across(const std::string& expression);

    Agent& agent_;
    std::optional<View> view_;
    std::optional<gdb::Hook> arrival_;
    uint64_t sought_address_ = 0;
    bool moving_ = false;
};

} // namespace offload::plugin
