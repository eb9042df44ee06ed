#pragma once

#include "gdb-plugin/executor/conditions/gates.h"
#include "gdb-plugin/executor/group/group.h"
#include "gdb-plugin/executor/host/launcher.h"
#include "gdb-plugin/executor/host/launches.h"
#include "gdb-plugin/executor/host/libraries.h"
#include "gdb-plugin/executor/openmp/directives.h"
#include "gdb-plugin/executor/openmp/races.h"
#include "gdb-plugin/executor/openmp/stepping.h"
#include "gdb-plugin/executor/reports/findings.h"
#include "gdb-plugin/executor/reports/interrupt.h"
#include "gdb-plugin/executor/reports/misses.h"
#include "gdb-plugin/executor/reports/source_files.h"
#include "gdb-plugin/executor/stepping/backtrace.h"
#include "gdb-plugin/executor/stepping/focus.h"
#include "gdb-plugin/executor/stepping/step_in.h"

namespace offload::plugin {

/// Debugs kernels that run in the agent's executor, on the `cpu` and `host` routes. It passes gdb's
/// events and the agent's signals on to the parts in the subfolders.
class Executor : public Device {
public:
    Executor(const Path& run_directory, Loader& loader);

    [[nodiscard]] std::optional<WorkItem> work_item() const override { return agent_.work_item(); }
    void focus(const WorkItem& current, const Triple& global_id) override;

private:
    void on_signal();
    bool follow_other_inferior();
    void receive(ProgramBuilt program);
    void receive(const KernelLaunched& launch);
    static void receive(const Remark& remark);
    void receive(const RegionLaunched& region);
    void receive(FindingMade made);
    void on_resume();
    void on_stop(const gdb::Stop& stop);
    void on_stop_in_other_inferior();
    void go_to_kernel_line(const std::string& signal);
    void go_to_host_line();
    void on_process_end();
    void on_breakpoint_created(int number);
    void on_object_freed(const std::string& file);
    void drop_hook();
    /// Tells the agent and the server what the breakpoints are now.
    void synchronise();

    Path run_directory_;
    Loader& loader_;
    Agent agent_;
    Regions regions_{agent_};
    RegionStepping region_stepping_{regions_};
    DirectiveBreakpoints directives_{agent_};
    Focus focus_{agent_};
    Backtrace backtrace_{agent_, regions_};
    SourceFiles source_files_{agent_};
    Interrupt interrupt_{agent_};
    Misses misses_;
    Libraries libraries_;
    Findings findings_;
    RegionRaces region_races_{findings_, run_directory_};
    Gates gates_{agent_};
    Group group_{agent_};
    Launches launches_{agent_};
    StepIn step_in_{agent_, regions_};
    Launcher launcher_{agent_, run_directory_};
    std::optional<gdb::Hook> hook_;
    std::string breakpoint_files_;
    std::map<int, uint64_t> last_serials_; ///< Each thread's latest call of the hook.
    bool stop_in_hook_ = false;
    bool started_ = false;
    bool running_ = false;
    bool explained_pending_ = false;
};

} // namespace offload::plugin
