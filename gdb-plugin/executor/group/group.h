#pragma once

#include "gdb-plugin/executor/group/items.h"

namespace offload::plugin {

/// Moves the focus among a launch's work-items, and shows them side by side.
class Group {
public:
    explicit Group(Agent& agent);

    /// Moves the focus to a work-item, or throws Error with the reason.
    void move_to(const Triple& global_id);
    /// Whether the program is running on our behalf, to reach a work-item.
    [[nodiscard]] bool is_moving() const { return moving_; }
    /// The work-item that `move_to` is waiting for has started.
    void on_sought_start();
    void on_resume();
    void on_process_end();

private:
    void require_kernel() const;
    void switch_to(const Item& item);
    void run_on_to(const Triple& global_id);
    /// Runs the program with the user's breakpoints disabled, until one of our hooks stops it.
    void run_quietly();
    void stop_at(uint64_t address, uint64_t serial);
    void require_not_started(const Triple& global_id) const;
    /// Prints a table with the text that `look` gives for each work-item. Neighbours with equal
    /// texts share a row. If `needs_view` is true, gdb sees each work-item's frames during its
    /// call.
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
