#pragma once

#include "gdb-plugin/executor/host/libraries.h"
#include "gdb-plugin/executor/state/agent.h"
#include "server/results/suppressions.h"

namespace offload::plugin {

/// Stops the program at each new finding, in the user's code that caused it.
class Findings {
public:
    Findings(const Agent& agent, Libraries& libraries, const Path& run_directory);

    [[nodiscard]] bool is_checking() const { return analysis_.checks != Checks::none; }
    [[nodiscard]] bool names_executable() const { return !analysis_.executable.empty(); }
    void start_run();
    /// Called while the agent is in its hook. Returns whether the program should stop there.
    bool receive(FindingMade made);
    void on_stop(const gdb::Stop& stop);
    void end_run();
    void summarise() const;

    /// The agent catches the host's accesses with SIGSEGV and SIGSYS. While `pass` is true, gdb
    /// passes those signals on without stopping.
    void pass_faults(bool pass);

private:
    /// When the program is to stop for a finding: at once, or when it returns to the code at fault.
    enum class Arrival : uint8_t { none, now, on_return };

    [[nodiscard]] bool is_wanted(const Finding& finding) const;
    Arrival arrange_stop(const Finding& finding);
    void list();

    const Agent& agent_;
    Libraries& libraries_;
    Analysis analysis_;
    Suppressions suppressions_;
    Strings restore_commands_; ///< The commands that restore the user's handling of those signals.
    std::vector<FindingMade> made_;
    size_t shown_ = 0;
    size_t suppressed_ = 0;
    Arrival arrival_ = Arrival::none;
    std::optional<gdb::Hook> return_;
};

} // namespace offload::plugin
