#include "server/agent/dispatch/dispatch.h"

#include "server/agent/dispatch/bounds.h"
#include "server/agent/dispatch/comparing.h"
#include "server/agent/dispatch/diagnosis.h"
#include "server/agent/dispatch/history.h"
#include "server/agent/dispatch/job.h"
#include "server/agent/host_model/call.h"
#include "server/agent/host_model/model.h"
#include "server/agent/page_watch/driver_pages.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/base/error.h"

namespace offload::agent {

namespace {

using Fate = KernelLaunched::Fate;
using Status = PendingLaunch::Status;

struct Decision {
    Fate fate = Fate::not_wanted;
    Choice choice = Choice::unselected; ///< How an analysis counts the launch.
    std::string reason;                 ///< Why a launch that was wanted is declined.
    bool exceeds_limit = false;
    PendingLaunch::Work work; ///< It is set if the launch is taken over.
    /// It is set instead if the launch is compared, or is checked on its GPU.
    std::function<Status()> with_device;
};

std::string name_of(const PendingLaunch& pending) {
    return pending.kernel() != nullptr ? pending.kernel()->kernel->display_name
                                       : pending.vendor_name();
}

Choice choose_for_analysis(const PendingLaunch& pending) {
    const LoadedKernel* kernel = pending.kernel();
    if (!is_analysed() || !goes_on_in_diagnosis(kernel != nullptr) || !pending.has_work_items()) {
        return Choice::unselected;
    }
    return choose_launch(name_of(pending), kernel != nullptr ? kernel->kernel : nullptr);
}

Decision decide(PendingLaunch& pending, const ModelledLaunch* modelled) {
    const LoadedKernel* kernel = pending.kernel();
    // gdb may stop here, and the user may then set the breakpoint that makes the kernel wanted.
    LaunchRecord* record = kernel != nullptr && debugger::attached() ? &announce(pending) : nullptr;
    Decision decision{.choice = choose_for_analysis(pending)};
    if (kernel != nullptr && kernel->is_wanted() &&
        (pending.has_work_items() || modelled == nullptr)) {
        decision.choice = Choice::selected;
    } else if (decision.choice != Choice::selected) {
        return decision;
    }

    decision.fate = Fate::declined;
    decision.reason = kernel != nullptr ? pending.find_excess() : "gdb-offload has no copy of it";
    if (!decision.reason.empty()) {
        decision.exceeds_limit = kernel != nullptr;
        return decision;
    }
    std::optional<DeviceAttempt> attempt;
    if (modelled != nullptr && prefers_device()) {
        attempt = try_on_device(pending, *modelled);
    }
    if (attempt && attempt->finish) {
        return {.fate = Fate::taken_over, .with_device = std::move(attempt->finish)};
    }
    try {
        if (!kernel->obstacle().empty()) {
            throw Error(kernel->obstacle());
        }
        page_watch::expect_driver_faults();
        if (modelled != nullptr && analysis().compares) {
            decision.with_device = prepare_comparison(pending, *modelled);
            decision.fate = Fate::taken_over;
            return decision;
        }
        PendingLaunch::Work work = prepare_job(pending.describe(), modelled);
        pending.take_place();
        decision.work = std::move(work);
    } catch (const std::exception& error) {
        decision.reason = error.what();
        return decision;
    }
    decision.fate = Fate::taken_over;
    if (attempt) {
        report_placement(attempt->placement);
    }
    if (record != nullptr) {
        record->taken_over = true;
    }
    return decision;
}

void report_excess(const PendingLaunch& pending, const Decision& decision,
                   const ModelledLaunch& modelled) {
    Call::current().blame(
        {.kind = FindingKind::invalid_argument,
         .message = "kernel " + name_of(pending) + " cannot be launched: " + decision.reason,
         .advice = "A GPU refuses such a launch, and so did gdb-offload. "
                   "Keep within the kernel's types and the device's limits.",
         .kernel = name_of(pending),
         .launch = modelled.submission.command()->number});
}

Status leave_to_vendor(PendingLaunch& pending, const Decision& decision, bool is_modelled) {
    track(page_watch::expect_driver_faults);
    const Status status = pending.run_on_device();
    track([&] {
        if (status == 0 && is_analysed()) {
            count_unanalysed(decision.choice, name_of(pending), decision.reason);
        }
        if (status == 0 || decision.fate != Fate::declined || pending.kernel() == nullptr) {
            return;
        }
        // Our reason for declining the launch is likely to be the runtime's too.
        if (is_modelled) {
            Call::current().add_detail("for kernel " + name_of(pending) + ", " + decision.reason);
        } else {
            debugger::remark("the runtime refused a launch of " + name_of(pending) +
                             " with error " + std::to_string(status) + ".");
        }
    });
    return status;
}

} // namespace

Status dispatch(PendingLaunch& pending, const ModelledLaunch* modelled) {
    if (modelled != nullptr) {
        modelled->submission.command()->number = ++lock_host_model()->launches;
    }
    Decision decision;
    bool is_refused = false;
    track([&] {
        decision = decide(pending, modelled);
        is_refused = decision.exceeds_limit && looks_for(FindingKind::invalid_argument);
        // gdb is told before the launch runs, in case the kernel crashes.
        if (pending.kernel() != nullptr && !is_refused) {
            record_fate(*pending.kernel(), decision.fate, decision.reason);
        }
    });
    if (decision.with_device) {
        return decision.with_device();
    }
    if (decision.work) {
        const auto run = [&] { pending.with_memory(std::move(decision.work)); };
        // A checked call turns a failure into an error status by itself.
        modelled != nullptr ? run() : track(run);
        return 0;
    }
    if (is_refused && modelled != nullptr) {
        report_excess(pending, decision, *modelled);
    }
    const Status status = is_refused ? pending.status_for_excess()
                                     : leave_to_vendor(pending, decision, modelled != nullptr);
    if (modelled != nullptr) {
        modelled->submission.apply([bindings = modelled->bindings](HostModel& model) {
            assume_written(model.memory, bindings);
        });
    }
    return status;
}

} // namespace offload::agent
