#include "server/engine/executor/executor.h"

#include "server/agent/session/debugger.h"
#include "server/base/shared.h"
#include "server/engine/executor/interrupts.h"
#include "server/engine/executor/schedule.h"
#include "server/engine/executor/work_group.h"

#include <unistd.h>

namespace offload::agent {

namespace {

/// Shows a launch to the debugger and to the kernel's built-ins for as long as it runs.
class Running {
public:
    Running(const Launch& launch, const ArgumentBlock& arguments) {
        DebuggerState& state = debugger::state();
        state.program = launch.kernel->program->id();
        state.kernel = launch.kernel->index;
        state.launch_site = launch.deferred ? launch.host.pc : 0;
        state.buffers = reinterpret_cast<uintptr_t>(arguments.extents());
        publish_interrupts(state);
        state.thread = gettid();
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { debugger::state().thread = 0; }
};

/// Holding the stacks is the right to run.
Shared<StackPool>& stacks() {
    static auto& pool = lasting<Shared<StackPool>>();
    return pool;
}

void run_groups(const Launch& launch, StackPool& pool) {
    reserve(pool, launch.range, *launch.kernel);
    if (launch.observer && launch.observer->run_by_itself(launch)) {
        return;
    }
    const ArgumentBlock arguments(launch.arguments);
    const Running running(launch, arguments);
    WorkGroup group(launch, arguments,
                    {gdb_offload_ids, gdb_offload_state, debugger::state(), pool});
    if (launch.observer) {
        launch.observer->begin(launch, arguments.pointers());
    }
    const Size3 count = group_count(launch.range);
    Schedule schedule(launch);
    const Program* running_program = launch.kernel->program;
    while (const auto turn = schedule.next()) {
        if (std::exchange(running_program, turn->kernel->program) != turn->kernel->program) {
            reserve(pool, launch.range, *turn->kernel);
        }
        Observer* observer = turn->kernel == launch.kernel ? launch.observer.get() : nullptr;
        if (launch.observer && observer == nullptr) {
            launch.observer->skip_group();
        }
        if (!group.run(unflatten(turn->group, count), *turn->kernel, observer)) {
            break;
        }
        if (observer != nullptr) {
            observer->end_group();
        }
    }
    if (launch.observer) {
        launch.observer->end_groups();
    }
}

} // namespace

void reserve_stacks(const Launch& launch) {
    reserve(*stacks().lock(), launch.range, *launch.kernel);
}

void execute(const Launch& launch) {
    const auto pool = stacks().lock();
    run_groups(launch, *pool);
    // Enough for the largest work-group of most GPUs.
    pool->keep_at_most(1024);
}

} // namespace offload::agent
