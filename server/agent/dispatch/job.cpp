#include "server/agent/dispatch/job.h"

#include "server/agent/capturing/capturing.h"
#include "server/agent/dispatch/diagnosis.h"
#include "server/agent/host_model/model.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_frame.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/agent/session/writers.h"

namespace offload::agent {

namespace {

MemoryExtent whole_allocation(uint64_t address) {
    const Allocation found = allocation_at(reinterpret_cast<void*>(address)).value_or(Allocation{});
    return {reinterpret_cast<uintptr_t>(found.base), found.size};
}

/// A launch that has been taken over, and waits for its memory.
struct Job {
    Launch launch;
    engine::HostFrame host; ///< It is only looked for under gdb, since that takes long.
    std::string annotation;
    CommandPointer command; ///< Null unless the program is checked.
    Bindings bindings;
    writers::Finder find_writers = writers::finder_for_last_launch();

    /// Returns nothing if the engine has failed.
    std::optional<engine::RunOutcome> run(engine::Contents contents, bool is_late,
                                          const engine::TrackedLaunch* tracked) const noexcept try {
        engine::RunContext context{.settings = engine_settings(),
                                   .reporter = reporter(),
                                   .debugger = debugger::link(),
                                   .host = host.pc != 0 ? host : this_frame(),
                                   .host_has_moved_on = is_late,
                                   .annotation = annotation,
                                   .find_allocation = whole_allocation};
        if (find_writers) {
            context.find_earlier_writers =
                std::bind_front(std::cref(find_writers), std::cref(launch), contents);
        }
        std::optional<Diagnosis> diagnosis;
        if (analysis().diagnoses != Symptom::none) {
            context.observers.push_back(&diagnosis.emplace());
        }
        return run_and_capture(launch, contents, context, tracked);
    } catch (const std::exception& error) {
        debugger::remark(std::string("a launch failed in the executor: ") + error.what());
        return std::nullopt;
    }

    bool operator()(std::optional<engine::Contents> contents, bool is_late) const {
        if (!command) {
            return contents && run(*contents, is_late, nullptr);
        }
        std::optional<engine::RunOutcome> outcome;
        track([&] {
            const auto model = lock_host_model();
            const engine::TrackedLaunch tracked{model->memory, command, bindings};
            outcome = contents ? run(*contents, is_late, &tracked) : std::nullopt;
            track([&] {
                outcome ? watch_launch(*model, command, outcome->reached)
                        : assume_written(model->memory, bindings);
            });
            model->memory.order.mark_run(*command);
        });
        return outcome.has_value();
    }
};

} // namespace

PendingLaunch::Work prepare_job(Launch launch, const ModelledLaunch* modelled) {
    process_engine().prepare(launch);
    return Job{std::move(launch), debugger::attached() ? find_host_frame() : engine::HostFrame(),
               current_annotation(), modelled != nullptr ? modelled->submission.command() : nullptr,
               modelled != nullptr ? modelled->bindings : Bindings{}};
}

void run_unanalysed(const Launch& launch, engine::Contents contents) {
    // The copy that was compiled for an analysis cannot run without it.
    const bool needs_fast_copy = engine_settings().analyses();
    process_engine().run(launch, contents,
                         {.reporter = reporter(),
                          .debugger = needs_fast_copy ? nullptr : debugger::link(),
                          .host = find_host_frame(),
                          .in_fast_copy = needs_fast_copy});
}

PendingLaunch::Work prepare_unanalysed(Launch launch) {
    if (!engine_settings().analyses()) {
        return prepare_job(std::move(launch), nullptr);
    }
    process_engine().prepare(launch, true);
    return [launch = std::move(launch)](std::optional<engine::Contents> contents, bool) {
        bool has_run = false;
        track([&] {
            if (contents) {
                run_unanalysed(launch, *contents);
                has_run = true;
            }
        });
        return has_run;
    };
}

} // namespace offload::agent
