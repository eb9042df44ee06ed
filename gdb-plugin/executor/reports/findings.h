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
    /// The agent is in its hook. Returns whether to stop there.
    bool receive(FindingMade made);
    void on_stop(const gdb::Stop& stop);
    void end_run();
    void summarise() const;

    /// The agent traps the host's accesses by signals, which must then not stop gdb.
    void pass_faults(bool pass);

private:
    enum class Arrival : uint8_t { none, now, on_return };

    [[nodiscard]] bool is_wanted(const Finding& finding) const;
    Arrival arrange_stop(const Finding& finding);
    void list();

    const Agent& agent_;
    Libraries& libraries_;
    Analysis analysis_;
    Suppressions suppressions_;
    Strings users_handling_; ///< While faults are passed, the commands that put an end to that.
    std::vector<FindingMade> made_;
    size_t shown_ = 0;
    size_t suppressed_ = 0;
    Arrival arrival_ = Arrival::none;
    std::optional<gdb::Hook> return_;
};

} // namespace offload::plugin
