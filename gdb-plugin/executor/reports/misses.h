#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/base/files.h"

namespace offload::plugin {

/// Works out why a kernel breakpoint has not stopped.
class Misses {
public:
    Misses(const Agent& agent, Path run_directory);

    void start_run();
    void note_stop(const gdb::Stop& stop);
    /// Notes the state of the breakpoints. It also sets hooks to learn whether conditional
    /// breakpoints are reached at all, since gdb counts a hit only if the condition is true.
    void watch(const std::vector<gdb::Breakpoint>& breakpoints,
               const std::vector<gdb::Trap>& traps);
    void end_run();
    /// Whether the run that has just ended goes on in a forked child, to which gdb has moved.
    [[nodiscard]] bool goes_on_in_child() const { return goes_on_in_child_; }
    /// Whether gdb attached to the process too late to follow its kernels.
    [[nodiscard]] bool came_late() const { return attached_ && !agent_.was_loaded(); }

    [[nodiscard]] bool has_stopped(const gdb::Breakpoint& breakpoint) const;
    /// Returns an empty string for a breakpoint that has nothing to do with kernels.
    [[nodiscard]] std::string explain(const gdb::Breakpoint& breakpoint) const;

private:
    /// What has happened to a breakpoint during the run, which its present state does not show.
    struct History {
        std::optional<std::string> condition; ///< As it was when last seen enabled.
        bool stopped = false;
        bool usable = false;   ///< It has had an enabled location in a kernel.
        bool set_late = false; ///< It or its condition was set after a launch that reaches it.
        bool was_disabled = false;
        bool was_ignored = false;
    };

    [[nodiscard]] History history_of(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string explain_in_this_process(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string
    explain_after_takeover(const gdb::Breakpoint& breakpoint,
                           const std::vector<const KernelRecord*>& kernels) const;
    [[nodiscard]] std::string explain_in_kernel(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string explain_unresolved(const gdb::Breakpoint& breakpoint) const;
    [[nodiscard]] std::string explain_by_program(const std::string& file,
                                                 const std::string& spec) const;
    [[nodiscard]] std::string explain_in_region(const gdb::Breakpoint& breakpoint,
                                                const std::string& function) const;
    [[nodiscard]] std::string explain_other_processes() const;

    const Agent& agent_;
    Path run_directory_;
    int process_ = 0;
    bool attached_ = false;
    bool goes_on_in_child_ = false;
    bool is_child_ = false; ///< gdb has moved to this process from the one that forked it.
    std::map<int, History> histories_;
    /// Other work-items pass breakpoints unseen while the user steps one over a barrier.
    std::set<const KernelRecord*> stepped_in_;
    std::set<uint64_t> reached_;
    std::map<uint64_t, gdb::Hook> reach_hooks_;
};

} // namespace offload::plugin
