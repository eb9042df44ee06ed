#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Works out why a kernel breakpoint has not stopped.
class Misses {
public:
    Misses(const Agent& agent, Path run_directory)
        : agent_(agent), run_directory_(std::move(run_directory)) {}

    void start_run();
    void note_stop(const gdb::Stop& stop);
    /// Notes the state of the breakpoints. It also sets hooks to learn whether conditional
    /// breakpoints are reached at all, since gdb counts a hit only if the condition is true.
    void watch(const std::vector<gdb::Breakpoint>& breakpoints,
               const std::vector<gdb::Trap>& traps);
    void end_run() { reach_hooks_.clear(); }

    [[nodiscard]] bool has_stopped(const gdb::Breakpoint& breakpoint) const;
    /// Returns an empty string for a breakpoint that has nothing to do with kernels.
    [[nodiscard]] std::string explain(const gdb::Breakpoint& breakpoint) const;

private:
    [[nodiscard]] std::string explain_in_kernel(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string explain_unresolved(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string explain_by_program(const std::string& file,
                                                 const std::string& spec) const;
    [[nodiscard]] std::string explain_in_region(const gdb::Breakpoint& breakpoint,
                                                const std::string& function) const;
    [[nodiscard]] std::string explain_other_processes() const;

    const Agent& agent_;
    Path run_directory_;
    std::set<int> stopped_;
    std::set<int> usable_; ///< Breakpoints that have had an enabled location in a kernel.
    std::set<int> seen_;
    std::set<int> set_late_; ///< Breakpoints set after a launch of a kernel that reaches them.
    std::set<uint64_t> reached_;
    std::map<uint64_t, gdb::Hook> reach_hooks_;
};

} // namespace offload::plugin
