#pragma once

#include "gdb-plugin/executor/group/items.h"
#include "gdb-plugin/executor/state/timeline.h"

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
    /// Runs a gdb command in each work-item that has frames.
    void apply(const std::string& command);
    void require_not_applying() const;
    /// Where the running work-item is, if the selected thread is in a line of a kernel.
    [[nodiscard]] std::optional<Moment> present() const;
    /// Gives gdb the running work-item's own registers again, if it is viewing another.
    void end_view() { view_.reset(); }
    /// Does work that runs the program, with the user's breakpoints disabled. Only our hooks stop
    /// it.
    void quietly(const std::function<void()>& work);
    /// Enables those breakpoints before the work is done, so that the next stop is an ordinary one.
    void end_quiet();
    /// `action` runs before the work-items are shown side by side.
    void before_showing(std::function<void()> action) { before_showing_ = std::move(action); }
    void on_resume();
    void on_process_end();

private:
    void require_kernel() const;
    void switch_to(const Item& item);
    void run_on_to(const Triple& global_id);
    void run_quietly();
    void stop_at(uint64_t address, uint64_t serial);
    void require_not_started(const Triple& global_id) const;
    /// Returns the text that `look` gives for each work-item, as for `tabulate`.
    Strings visit(const std::vector<Item>& items,
                  const std::function<std::string(const Item&)>& look, bool needs_view);
    /// Prints a table with the text that `look` gives for each work-item. Neighbours with equal
    /// texts share a row. If `needs_view` is true, gdb sees each work-item's frames during its
    /// call.
    void tabulate(const std::function<std::string(const Item&)>& look, bool needs_view);
    void list_items();
    void print_across(const std::string& expression);

    Agent& agent_;
    std::optional<View> view_;
    std::optional<Moment> present_behind_view_;
    std::optional<gdb::Hook> arrival_;
    uint64_t sought_address_ = 0;
    std::function<void()> before_showing_ = [] {};
    std::vector<int> muted_;
    Strings muted_dprintfs_;
    bool has_suggested_gathering_ = false;
    bool is_applying_ = false;
    bool moving_ = false;
};

} // namespace offload::plugin
