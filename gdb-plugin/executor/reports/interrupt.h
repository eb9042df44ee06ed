#pragma once

#include "gdb-plugin/executor/state/agent.h"

#include <list>
#include <thread>

namespace offload::plugin {

/// Brings Ctrl-C in a launch to a kernel's line.
///
/// The thread may be in the engine, perhaps halfway from one work-item to the next, or in the fast
/// copy, which has no debug info. So the program runs on to the next line that gdb can show. If it
/// does not get there soon, it is interrupted again, and the user is told which loop holds it up.
class Interrupt {
public:
    explicit Interrupt(Agent& agent) : agent_(agent) {}

    /// Returns true if it has resumed the program, so that this stop is over.
    bool on_stop(const gdb::Stop& stop);
    /// Call this after the agent has been told which kernels the breakpoints want.
    void on_resume();
    /// Whether it is unknown which work-item the selected thread is running.
    [[nodiscard]] bool hides_item() const;

private:
    [[nodiscard]] std::set<uint64_t> lines_ahead() const;
    void run_to(const std::set<uint64_t>& addresses);
    void describe_place() const;

    Agent& agent_;
    std::list<gdb::Hook> arrivals_;
    std::jthread alarm_;
};

} // namespace offload::plugin
