#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/executor/stepping/lifted_traps.h"

namespace offload::plugin {

/// Whether gdb has set this breakpoint for a stepping command, to wait for a call to return or for
/// a line to be reached.
bool is_step_trap(const gdb::Trap& trap);

/// Keeps gdb's stepping commands and watchpoints on the work-item that last stopped.
class Focus {
public:
    explicit Focus(const Agent& agent) : agent_(agent) {}

    void on_stop(const gdb::Stop& stop);
    void on_resume();
    void on_process_end();

    // The agent's signals about the work-item in focus.
    void on_item_waits();
    void on_item_resumes();
    void on_item_ends();

private:
    void enable_again();
    void return_to_host();
    void delete_watchpoints(const std::vector<gdb::Trap>& traps, const std::string& owner);

    const Agent& agent_;
    LiftedTraps lifted_;
    bool stopped_ = false;
    std::vector<int> disabled_;
    std::optional<gdb::Hook> host_return_;
};

} // namespace offload::plugin
