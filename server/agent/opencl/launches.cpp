// Decides, for each launch, between the executor and the vendor.
#include "server/agent/opencl/launches.h"

#include "server/agent/opencl/history.h"
#include "server/agent/page_watch/driver_pages.h"
#include "server/base/shared.h"

#include <shared_mutex>

namespace offload::agent::opencl {

namespace {

using Fate = KernelLaunched::Fate;

/// A takeover is several commands. Another thread's launch must not land between them.
std::shared_mutex& enqueue_order() {
    static auto& mutex = lasting<std::shared_mutex>();
    return mutex;
}

cl_int launch(const LaunchRequest& request) {
    Program::Slot* kernel = nullptr;
    bool taken = false;
    std::optional<std::string> reason;
    track([&] {
        kernel = find_kernel(request.kernel, request.queue);
        if (kernel == nullptr) {
            return;
        }
        LaunchRecord& record = announce_launch(request, *kernel);
        if (kernel->wanted()) {
            Attempt attempt = try_takeover(request, *kernel, settings_of(request.kernel), nullptr);
            taken = record.taken_over = attempt.takeover != nullptr;
            reason = std::move(attempt.refusal);
            if (taken) {
                Takeover::complete(std::move(attempt.takeover), request);
            }
        }
    });
    if (taken) {
        return CL_SUCCESS;
    }
    if (kernel == nullptr) {
        return leave_to_vendor(request);
    }
    // Recorded first, in case the vendor's code crashes.
    track([&] { kernel->record(reason ? Fate::declined : Fate::not_wanted, reason.value_or("")); });
    const cl_int status = leave_to_vendor(request);
    if (status != CL_SUCCESS && reason) {
        track([&] {
            debugger::remark("the runtime refused a launch of " + kernel->kernel->display_name +
                             " with error " + std::to_string(status) + ".");
        });
    }
    return status;
}

} // namespace

cl_int leave_to_vendor(const LaunchRequest& request) {
    track(page_watch::expect_driver_faults);
    const auto turn = take_shared_turn();
    const std::shared_lock lock(enqueue_order());
    return request.type == CL_COMMAND_TASK
               ? next.clEnqueueTask(request.queue, request.kernel, request.wait_count,
                                    request.wait_list, request.event)
               : next.clEnqueueNDRangeKernel(request.queue, request.kernel, request.dimensions,
                                             request.offset, request.global, request.local,
                                             request.wait_count, request.wait_list, request.event);
}

std::string name_for_results(const LaunchRequest& request, const Program::Slot* kernel) {
    return kernel != nullptr
               ? kernel->kernel->display_name
               : info_text(next.clGetKernelInfo, request.kernel, CL_KERNEL_FUNCTION_NAME);
}

Attempt try_takeover(const LaunchRequest& request, Program::Slot& kernel, KernelSettings settings,
                     std::shared_ptr<Observer> observer) {
    if (kernel.entry == nullptr) {
        return {nullptr, kernel.program->compiled().problem};
    }
    if (!kernel.kernel->unsupported.empty()) {
        return {nullptr, kernel.kernel->unsupported};
    }
    Attempt attempt;
    try {
        page_watch::expect_driver_faults();
        attempt.takeover =
            std::make_unique<Takeover>(request, kernel, std::move(settings), std::move(observer));
        const std::unique_lock lock(enqueue_order());
        attempt.takeover->enqueue(request);
    } catch (const std::exception& error) {
        return {nullptr, error.what()};
    }
    kernel.record(Fate::taken_over);
    return attempt;
}

void intercept_launches(cl_icd_dispatch& table) {
    route_launches<launch>(table);
}

} // namespace offload::agent::opencl
