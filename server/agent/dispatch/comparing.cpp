#include "server/agent/dispatch/comparing.h"

#include "server/agent/host_model/model.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_frame.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/base/error.h"
#include "server/compare/comparison.h"

namespace offload::agent {

namespace {

/// The host model's lock protects it.
compare::Judge& process_judge() {
    static auto& judge = lasting<compare::Judge>(
        compare::Judge{process_engine(), load_varied_copy, analysis().ulps});
    return judge;
}

/// One launch, from its run in the engine to the verdict. Either step may come late, on a worker.
class ComparedLaunch {
public:
    ComparedLaunch(Launch launch, const ModelledLaunch& modelled)
        : comparison_(process_judge(), std::move(launch)), command_(modelled.submission.command()),
          bindings_(modelled.bindings) {}

    /// Returns false if the memory may no longer hold the launch's input.
    bool run_in_engine(std::optional<engine::Contents> contents, bool is_late) {
        const auto model = lock_host_model();
        host_was_still_ = !is_late && other_threads_are_blocked();
        context_.host_has_moved_on = is_late;
        if (contents) {
            attempt([&] {
                outcome_ = comparison_.run_and_undo(*contents, context_,
                                                    {model->memory, command_, bindings_});
            });
        }
        conclude_after_both(*model);
        return outcome_.has_value();
    }

    /// `contents` is empty if the device has not run the launch.
    void judge(std::optional<engine::Contents> contents, bool is_late) {
        const auto model = lock_host_model();
        if (contents && outcome_) {
            attempt([&] { comparison_.judge(*contents, context_, host_was_still_ && !is_late); });
        } else if (outcome_) {
            note_incomplete("the device failed a launch of " + command_->kernel->display_name +
                            ", so there was no result to compare.");
        }
        conclude_after_both(*model);
    }

private:
    static void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (const std::exception& error) {
            note_incomplete(std::string("a launch could not be compared: ") + error.what());
        }
    }

    /// Later commands take effect in the model only now, because the verdict needs the launch's
    /// stamps.
    void conclude_after_both(HostModel& model) {
        if (++steps_done_ < 2) {
            return;
        }
        track([&] {
            outcome_ ? watch_launch(model, command_, outcome_->reached)
                     : assume_written(model.memory, bindings_);
        });
        model.memory.order.mark_run(*command_);
    }

    compare::Comparison comparison_;
    CommandPointer command_;
    Bindings bindings_;
    engine::RunContext context_{.settings = engine_settings(),
                                .reporter = reporter(),
                                .host = find_host_frame(),
                                .annotation = current_annotation()};
    std::optional<engine::RunOutcome> outcome_;
    bool host_was_still_ = false;
    int steps_done_ = 0;
};

PendingLaunch::Status carry_out(PendingLaunch& pending,
                                const std::shared_ptr<ComparedLaunch>& compared) {
    pending.with_memory([compared](std::optional<engine::Contents> contents, bool is_late) {
        return compared->run_in_engine(contents, is_late);
    });
    try {
        pending.begin_step(false);
        if (const PendingLaunch::Status status = pending.run_on_device(); status != 0) {
            compared->judge(std::nullopt, false);
            return status;
        }
        pending.begin_step(true);
        pending.describe();
        pending.take_place();
    } catch (const std::exception&) {
        compared->judge(std::nullopt, false);
        throw;
    }
    pending.with_memory([compared](std::optional<engine::Contents> contents, bool is_late) {
        compared->judge(contents, is_late);
        return true;
    });
    return 0;
}

} // namespace

std::function<PendingLaunch::Status()> prepare_comparison(PendingLaunch& pending,
                                                          const ModelledLaunch& modelled) {
    if (!pending.has_device()) {
        throw Error("its device is gdb-offload's own, so there is nothing to compare it with");
    }
    Launch launch = pending.describe();
    process_engine().prepare(launch);
    auto compared = std::make_shared<ComparedLaunch>(std::move(launch), modelled);
    pending.begin_step(false);
    try {
        pending.take_place();
    } catch (const std::exception&) {
        pending.begin_step(true);
        throw;
    }
    return [&pending, compared] { return carry_out(pending, compared); };
}

} // namespace offload::agent
