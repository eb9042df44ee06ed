#include "server/engine/checks/checker.h"

#include "server/engine/checks/thread_checks.h"
#include "server/engine/executor/executor.h"

namespace offload::engine {

namespace {

/// A launch that is small for its buffers is likely to use only a part of them.
constexpr uint64_t bytes_searched_per_item = 256;

/// A stamp names its site by number, and each copy of a kernel has its own list of those.
void set_copy(Command& command, const LoadedKernel& copy) {
    command.kernel = copy.kernel;
    command.manifest = &copy.module->manifest();
}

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

std::optional<Checker::Buffers> Checker::try_in_parallel(const Run& run,
                                                         const TrackedLaunch& tracked,
                                                         size_t threads, Progress& progress) {
    using Failure = ParallelRun::Failure;
    const auto start = Pacer::Clock::now();
    ParallelRun::Lessons lessons;
    if (run.kernel.module->compiled()->variant.vectors) {
        lessons.most_bytes_to_search = bytes_searched_per_item * volume(run.launch.range.global);
    }
    for (auto failure = Failure::unexpected_write; failure == Failure::unexpected_write;) {
        tracked.memory.order.begin(tracked.command);
        ParallelRun attempt(tracked.command, threads, lessons, spares_);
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
        if (failure == Failure::this_kernel) {
            pacer_.note_failure(run.kernel);
        }
        if (failure == Failure::none) {
            Buffers reached;
            for (Thread& thread : all) {
                tracked.command->groups.merge(thread.part.epochs().groups());
                thread.observer.checks()->numeric.mark_buffers();
                reached.merge(thread.observer.checks()->areas.buffers());
            }
            pacer_.note_end(run, start, threads);
            return reached;
        }
    }
    return std::nullopt;
}

Checker::Buffers Checker::check(const Run& run, const TrackedLaunch& tracked,
                                Workplace& workplace) {
    Command& command = *tracked.command;
    set_copy(command, run.kernel);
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

    std::optional<Buffers> reached;
    if (const LoadedKernel* vectors = pacer_.vector_copy(run)) {
        const Run in_packs = run.in(*vectors);
        set_copy(command, *vectors);
        reached = try_in_parallel(in_packs, tracked, pacer_.threads(in_packs), progress);
    }
    if (!reached) {
        set_copy(command, run.kernel);
        const size_t threads = pacer_.threads(run);
        reached = threads > 1 ? try_in_parallel(run, tracked, threads, progress) : std::nullopt;
    }
    if (!reached) {
        const auto start = Pacer::Clock::now();
        reached = check_on_this_thread(run, tracked, workplace, progress);
        pacer_.note_end(run, start, 1);
    }

    spares_.drop_unused();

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
