#include "server/engine/executor/executor.h"

#include "server/engine/executor/interrupts.h"
#include "server/engine/executor/schedule.h"

#include <unistd.h>

namespace offload::engine {

namespace {

/// Shows a launch to the debugger for as long as it runs.
class ShownToDebugger {
public:
    ShownToDebugger(const Run& run, const Arguments& arguments, DebuggerState& state)
        : state_(state) {
        if (run.context.debugger == nullptr) {
            return;
        }
        state.program = run.kernel.module->compiled()->id;
        state.kernel = run.kernel.index;
        state.launch_call = run.context.host_has_moved_on ? run.context.host.pc : 0;
        state.buffers = reinterpret_cast<uintptr_t>(arguments.extents());
        publish_interrupts(state);
        state.thread = gettid();
    }
    ShownToDebugger(const ShownToDebugger&) = delete;
    ShownToDebugger& operator=(const ShownToDebugger&) = delete;
    ~ShownToDebugger() { state_.thread = 0; }

private:
    DebuggerState& state_;
};

} // namespace

void execute(const Run& run, Workplace& workplace, Observers observers) {
    const Range& range = run.launch.range;
    workplace.reserve(range, run.kernel);
    const Arguments arguments(run);
    const ShownToDebugger shown(run, arguments, workplace.state_for(run));
    WorkGroup group(run, arguments, workplace);
    for (Observer* observer : observers) {
        observer->begin(run, arguments.pointers());
    }
    const Size3 groups = range.groups();
    Schedule schedule(run, workplace.state_for(run));
    const LoadedKernel* reserved_for = &run.kernel;
    while (const auto turn = schedule.next()) {
        if (std::exchange(reserved_for, turn->kernel) != turn->kernel) {
            workplace.reserve(range, *turn->kernel);
        }
        const bool is_observed = turn->kernel == &run.kernel;
        if (!is_observed) {
            std::ranges::for_each(observers, &Observer::skip_group);
        }
        if (!group.run(unflatten(turn->group, groups), *turn->kernel,
                       is_observed ? observers : Observers())) {
            break;
        }
    }
}

} // namespace offload::engine
