#include "server/engine/checks/parallel.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/base/shared.h"
#include "server/engine/checks/group_check.h"
#include "server/engine/checks/running.h"
#include "server/engine/executor/runners.h"

namespace offload::agent::checks {

namespace {

using Seconds = std::chrono::duration<double>;

/// Several times what it takes to wake a thread and to give it the launch.
constexpr std::chrono::microseconds least_share(500);
constexpr std::chrono::microseconds first_guess_per_item(1);

uint64_t volume(const Size3& size) {
    return size[0] * size[1] * size[2];
}

/// The checks of one thread.
class RunnerCheck final : public GroupCheck {
public:
    RunnerCheck(Trial& trial, size_t runner, CommandPointer command, const Bindings& bindings,
                Progress& progress)
        : share(trial, runner, world().order), command_(std::move(command)), bindings_(bindings),
          progress_(progress) {}

    void begin(const Launch& launch, const void* const* arguments) override {
        counts_ = group_count(launch.range);
        running() = &checks.emplace(launch, arguments, command_, bindings_, &share);
    }
    void start_group(const std::vector<uint32_t>& sub_groups) override {
        share.start_group(flatten(std::to_array(running_ids().group_id), counts_));
        GroupCheck::start_group(sub_groups);
        if (constexpr uint64_t batch = 16; ++started_ % batch == 0) {
            progress_.count_groups(batch);
        }
    }
    void skip_group() override {}
    void before_side_effect() override { share.give_up(); }

    Share share;
    std::optional<Running> checks;

private:
    CommandPointer command_;
    const Bindings& bindings_;
    Progress& progress_;
    Size3 counts_{};
    uint64_t started_ = 0;
};

} // namespace

/// With a kernel's earlier launches.
struct Parallel::Experience {
    Seconds per_item = first_guess_per_item;
    bool is_serial = false;
};

Parallel::Parallel(const Launch& launch)
    : launch_(launch), experience_([&]() -> Experience& {
          static auto& all = lasting<std::map<const Program::Slot*, Experience>>();
          return all[launch.kernel];
      }()) {
    // While a deferred launch runs, the host's pages may be guarded, and faults need the lock.
    if (debugger::attached() || launch.deferred || experience_.is_serial || is_sampled(launch) ||
        analysis().diagnoses != Symptom::none) {
        return;
    }
    const auto shares =
        static_cast<uint64_t>(experience_.per_item * volume(launch.range.global) / least_share);
    const uint64_t wanted = analysis().jobs != 0 ? analysis().jobs
                            : shares > 1         ? std::min(shares, core_count())
                                                 : 1;
    runners_ = std::min({wanted, volume(group_count(launch.range)), most_runners(launch)});
}

std::optional<std::set<BufferPointer>> Parallel::run(const CommandPointer& command,
                                                     const Bindings& bindings, Progress& progress) {
    std::set<const Storage*> written;
    for (auto failure = Trial::Failure::unexpected_write;
         failure == Trial::Failure::unexpected_write;) {
        world().order.begin(command);
        Trial trial(command, runners_, written);
        std::deque<RunnerCheck> runners;
        std::vector<Observer*> observers;
        while (runners.size() < runners_) {
            observers.push_back(
                &runners.emplace_back(trial, runners.size(), command, bindings, progress));
        }
        failure = trial.conclude(run_in_parallel(launch_, observers) &&
                                 std::ranges::all_of(runners, [](const RunnerCheck& runner) {
                                     return runner.checks->races.is_exact();
                                 }));
        progress.start_again();
        experience_.is_serial = failure == Trial::Failure::for_good;
        if (failure != Trial::Failure::none) {
            continue;
        }
        std::set<BufferPointer> reached;
        for (RunnerCheck& runner : runners) {
            command->groups.merge(runner.share.epochs().groups());
            reached.merge(runner.checks->areas.buffers());
        }
        return reached;
    }
    runners_ = 1;
    start_ = std::chrono::steady_clock::now();
    return std::nullopt;
}

void Parallel::learn() const {
    experience_.per_item = Seconds(std::chrono::steady_clock::now() - start_) * runners_ /
                           std::max<uint64_t>(1, volume(launch_.range.global));
}

} // namespace offload::agent::checks
