// Decides, for each launch, between the executor and the vendor.
#include "server/agent/opencl/launches.h"

#include "server/agent/core/shared.h"
#include "server/agent/opencl/history.h"

#include <shared_mutex>

namespace offload::agent::opencl {

namespace {

using Fate = KernelLaunched::Fate;

/// A takeover is several commands. Another thread's launch must not land between them.
std::shared_mutex& enqueue_order() {
    static auto& mutex = lasting<std::shared_mutex>();
    return mutex;
}

template <typename Vendor> cl_int launch(const LaunchRequest& request, Vendor leave_to_vendor) {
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
        return leave_to_vendor();
    }
    // Recorded first, in case the vendor's code crashes.
    track([&] { kernel->record(reason ? Fate::declined : Fate::not_wanted, reason.value_or("")); });
    const std::shared_lock lock(enqueue_order());
    const cl_int status = leave_to_vendor();
    if (status != CL_SUCCESS && reason) {
        track([&] {
            debugger::remark("the runtime refused a launch of " + kernel->kernel->display_name +
                             " with error " + std::to_string(status) + ".");
        });
    }
    return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
    return launch({queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event},
                  [&] {
                      return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                         local, wait_count, wait_list, event);
                  });
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
    const size_t one = 1;
    return launch(
        {queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event, CL_COMMAND_TASK},
        [&] { return next.clEnqueueTask(queue, kernel, wait_count, wait_list, event); });
}

} // namespace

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
    table.clEnqueueNDRangeKernel = enqueue_range;
    table.clEnqueueTask = enqueue_task;
}

} // namespace offload::agent::opencl
