#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/executor/stepping/lifted_traps.h"
#include "gdb-plugin/gdb/breakpoints.h"

namespace offload::plugin {

/// gdb has one of these while a command is waiting for a call to return or a line to be reached.
bool serves_step(const gdb::Trap& trap);

/// Keeps gdb's stepping commands and watchpoints on the work-item that last stopped.
class Focus {
public:
    explicit Focus(const Agent& agent) : agent_(agent) {}

    void on_stop(const gdb::Stop& stop);
    void on_resume();
    void on_process_end();

    // The agent's signals about the work-item in focus.
    void waits();
    void resumes();
    void ends();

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
