#include "server/engine/executor/executor.h"

#include "server/engine/executor/interrupts.h"
#include "server/engine/executor/schedule.h"
#include "server/engine/executor/ticks.h"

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

/// Runs the groups that the schedule chooses, and starts again wherever the timeline says.
class GroupLoop {
public:
    GroupLoop(const Run& run, Workplace& workplace, Observers observers)
        : run_(run), workplace_(workplace), observers_(observers), state_(workplace.state_for(run)),
          arguments_(run), shown_(run, arguments_, state_), group_(run, arguments_, workplace),
          schedule_(run, state_) {
        if (run.context.debugger != nullptr && run.kernel.module->clock() != nullptr) {
            timeline_ = std::make_unique<Timeline>(run, timeline_routines(), !observers.empty());
        }
    }

    void run() {
        begin_observers();
        while (run_next_group()) {
        }
    }

private:
    void begin_observers() {
        for (Observer* observer : observers_) {
            observer->begin(run_, arguments_.pointers());
        }
    }

    bool run_next_group() {
        const Timeline::Bookmark before{state_.next_group, state_.early_group_count,
                                        workplace_.last_serial};
        const auto is_early = timeline_ ? timeline_->repeats_early_group() : std::nullopt;
        const auto turn = is_early ? schedule_.repeat(*is_early) : schedule_.next();
        if (!turn) {
            return false;
        }
        if (std::exchange(reserved_for_, turn->kernel) != turn->kernel) {
            workplace_.reserve(run_.launch.range, *turn->kernel);
        }
        const Size3 id = unflatten(turn->group, groups_);
        if (turn->kernel == &run_.kernel) {
            return timeline_ ? run_recorded(id, before) : group_.run(id, run_.kernel, observers_);
        }
        std::ranges::for_each(observers_, &Observer::skip_group);
        if (timeline_) {
            timeline_->skip_group();
        }
        group_.record_in(nullptr);
        return group_.run(id, *turn->kernel, {});
    }

    bool run_recorded(const Size3& id, const Timeline::Bookmark& before) {
        // A second run must find each variable at the address that it had in the first.
        workplace_.stacks.start_afresh();
        timeline_->begin_group(before, group_.select(id), workplace_.stacks.extent());
        group_.record_in(timeline_.get());
        const bool has_ended = group_.run(id, run_.kernel, observers_);
        const auto start = timeline_->end_group(!has_ended, [this](uint64_t address) {
            return group_.memory_kind(reinterpret_cast<const void*>(address)) == MemoryKind::local;
        });
        if (start) {
            state_.next_group = start->next_group;
            state_.early_group_count = start->early_group_count;
            workplace_.last_serial = start->last_serial;
            begin_observers();
        }
        return has_ended || start;
    }

    const Run& run_;
    Workplace& workplace_;
    Observers observers_;
    DebuggerState& state_;
    Size3 groups_ = run_.launch.range.groups();
    Arguments arguments_;
    ShownToDebugger shown_;
    WorkGroup group_;
    Schedule schedule_;
    std::unique_ptr<Timeline> timeline_;
    const LoadedKernel* reserved_for_ = &run_.kernel;
};

} // namespace

void execute(const Run& run, Workplace& workplace, Observers observers) {
    workplace.reserve(run.launch.range, run.kernel);
    GroupLoop(run, workplace, observers).run();
}

} // namespace offload::engine
