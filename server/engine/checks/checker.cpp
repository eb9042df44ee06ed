#include "server/engine/checks/checker.h"

#include "server/engine/checks/thread_checks.h"
#include "server/engine/executor/executor.h"

namespace offload::engine {

namespace {

/// A thread must get several times as much work as it takes to wake it and give it the launch.
constexpr std::chrono::microseconds least_work_per_thread(500);

Checker::Buffers conclude(const Run& run, CheckSet& checks) {
    checks.findings.end();
    Checker::Buffers reached = checks.areas.buffers();
    checks.numeric.mark_buffers();
    // What a reported fault has left unwritten must not cause findings in later launches.
    for (const BufferPointer& buffer : reached) {
        if (checks.findings.is_faulty(buffer->storage.get())) {
            buffer->storage->shadow.set({0, buffer->storage->size}, shadow::written);
        }
    }
    if (!checks.races.is_exact()) {
        run.note("kernel " + run.kernel.kernel->display_name +
                 " synchronises through too many atomics to follow, so some of its races may be "
                 "missed.");
    }
    return reached;
}

Checker::Buffers check_on_this_thread(const Run& run, const TrackedLaunch& tracked,
                                      Workplace& workplace, Progress& progress) {
    ThreadChecks thread(tracked, progress);
    std::vector<Observer*> observers{&thread};
    std::ranges::copy(run.context.observers, std::back_inserter(observers));
    try {
        execute(run, workplace, observers);
    } catch (const std::exception&) {
        if (thread.checks()) {
            conclude(run, *thread.checks());
        }
        throw;
    }
    if (thread.has_skipped_groups()) {
        assume_written(tracked.memory, tracked.bindings);
    }
    return conclude(run, *thread.checks());
}

} // namespace

size_t Checker::choose_threads(const Run& run) {
    const RunContext& context = run.context;
    const Experience& experience = experience_[&run.kernel];
    // A debugger or another observer expects one work-group at a time. And once the host has moved
    // on, it may be using memory that undoing a parallel run would overwrite.
    if (context.debugger != nullptr || !context.observers.empty() || context.host_has_moved_on ||
        experience.needs_one_thread || is_sampled(run)) {
        return 1;
    }
    const Range& range = run.launch.range;
    const auto worthwhile = static_cast<uint64_t>(experience.time_per_item * volume(range.global) /
                                                  least_work_per_thread);
    const uint64_t wanted = context.settings.jobs != 0 ? context.settings.jobs
                            : worthwhile > 1           ? std::min(worthwhile, core_count())
                                                       : 1;
    return std::min({wanted, volume(range.groups()), most_runners(run)});
}

std::optional<Checker::Buffers> Checker::try_in_parallel(const Run& run,
                                                         const TrackedLaunch& tracked,
                                                         size_t threads, Progress& progress) {
    using Failure = ParallelRun::Failure;
    std::set<const Storage*> written;
    for (auto failure = Failure::unexpected_write; failure == Failure::unexpected_write;) {
        tracked.memory.order.begin(tracked.command);
        ParallelRun attempt(tracked.command, threads, written);
        // Each thread writes to its own entry all the time, so no two may share a cache line.
        struct alignas(64) Thread {
            ParallelPart part;
            ThreadChecks observer;

            Thread(ParallelRun& whole, size_t index, const TrackedLaunch& tracked,
                   Progress& progress)
                : part(whole, index, tracked.memory.order), observer(tracked, progress, &part) {}
        };
        std::deque<Thread> all;
        std::vector<Observer*> observers;
        while (all.size() < threads) {
            observers.push_back(&all.emplace_back(attempt, all.size(), tracked, progress).observer);
        }
        failure = attempt.conclude(runners_.run(run, observers) &&
                                   std::ranges::all_of(all, [](Thread& thread) {
                                       return thread.observer.checks()->races.is_exact();
                                   }));
        progress.start_again();
        experience_[&run.kernel].needs_one_thread = failure == Failure::this_kernel;
        if (failure == Failure::none) {
            Buffers reached;
            for (Thread& thread : all) {
                tracked.command->groups.merge(thread.part.epochs().groups());
                thread.observer.checks()->numeric.mark_buffers();
                reached.merge(thread.observer.checks()->areas.buffers());
            }
            return reached;
        }
    }
    return std::nullopt;
}

Checker::Buffers Checker::check(const Run& run, const TrackedLaunch& tracked,
                                Workplace& workplace) {
    using Clock = std::chrono::steady_clock;
    Command& command = *tracked.command;
    command.kernel = run.kernel.kernel;
    command.manifest = &run.kernel.module->manifest();
    command.range = run.launch.range;
    command.annotation = run.context.annotation;
    Progress progress(run);
    if (!command.manifest->has_debug_info) {
        run.note("some kernels have no debug info, so their findings have no lines and their "
                 "variables are not checked for being unwritten. Build with -g -O0.");
    }
    if (command.manifest->omits_operations) {
        run.note("some kernels are optimised or have no debug info, so --numeric checks only a "
                 "part of their arithmetic. Build with -g -O0.");
    }

    auto start = Clock::now();
    size_t threads = choose_threads(run);
    std::optional<Buffers> reached =
        threads > 1 ? try_in_parallel(run, tracked, threads, progress) : std::nullopt;
    if (!reached) {
        threads = 1;
        start = Clock::now();
        reached = check_on_this_thread(run, tracked, workplace, progress);
    }
    experience_[&run.kernel].time_per_item = std::chrono::duration<double>(Clock::now() - start) *
                                             threads /
                                             std::max<uint64_t>(1, volume(command.range.global));

    if (tracked.memory.order.is_out_of_epochs() &&
        includes(run.context.settings.checks, Checks::races)) {
        run.note(
            "the process ran over 8 billion work-groups and barriers, and races were not checked "
            "after that. Check the rest with --launch-skip.",
            NoteKind::incomplete);
    }
    return std::move(*reached);
}

} // namespace offload::engine
