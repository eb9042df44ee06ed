#include "server/agent/opencl/launches.h"

#include "server/agent/dispatch/dispatch.h"
#include "server/agent/dispatch/job.h"
#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/range.h"

#include <cstring>
#include <shared_mutex>

namespace offload::agent::opencl {

namespace {

/// A takeover is several commands. Another thread's launch must not land between them.
std::shared_mutex& enqueue_order() {
    static auto& mutex = lasting<std::shared_mutex>();
    return mutex;
}

LaunchRecord::Argument record_argument(const Parameter& parameter, KernelArgument& given) {
    LaunchRecord::Argument record{.size = given.size,
                                  .is_set = given.kind != KernelArgument::Kind::unset};
    if (given.kind == KernelArgument::Kind::pointer) {
        std::memcpy(record.bytes.data(), static_cast<const void*>(&given.pointer), sizeof(void*));
        record.size = extent_from(given.pointer).size;
    } else if (given.kind == KernelArgument::Kind::bytes) {
        std::memcpy(record.bytes.data(), given.bytes.data(),
                    std::min(given.bytes.size(), record.bytes.size()));
        // The runtime is asked only once, since the program may have released the buffer by a later
        // launch. In a checked run it may have done so already, and the host model knows the size.
        if (auto* buffer = given.handle<cl_mem>(); parameter.kind == ParameterKind::buffer &&
                                                   buffer != nullptr && given.buffer_size == 0 &&
                                                   analysis().checks == Checks::none) {
            given.buffer_size = info<size_t>(next.clGetMemObjectInfo, buffer, CL_MEM_SIZE);
        }
        record.size = parameter.kind == ParameterKind::buffer ? given.buffer_size : given.size;
    }
    return record;
}

cl_int enqueue_launch(const LaunchRequest& request) {
    PendingKernel pending(request);
    return dispatch(pending);
}

} // namespace

PendingKernel::PendingKernel(const LaunchRequest& request) : request_(request) {
    track([&] { kernel_ = find_kernel(request.kernel, request.queue); });
}

std::string PendingKernel::vendor_name() const {
    return info_text(next.clGetKernelInfo, request_.kernel, CL_KERNEL_FUNCTION_NAME);
}

void PendingKernel::show(LaunchRecord& record) const {
    record.dimensions = std::min(request_.dimensions, 3U);
    for (const auto& [sizes, kept] : {std::pair{request_.global, &record.global},
                                      {request_.local, &record.local},
                                      {request_.offset, &record.offset}}) {
        std::copy_n(sizes, sizes != nullptr ? record.dimensions : 0, kept->begin());
    }
    look_at_arguments(request_.kernel, [&](std::span<KernelArgument> arguments) {
        const std::vector<Parameter>& parameters = kernel_->kernel->parameters;
        for (size_t index = 0;
             index < std::min({arguments.size(), parameters.size(), record.arguments.size()});
             ++index) {
            record.arguments.at(index) = record_argument(parameters[index], arguments[index]);
        }
    });
}

PendingLaunch::Status PendingKernel::run_on_device() {
    takeover_.reset();
    if (!uses_variables(kernel_) && analysis().sub_group_size == 0) {
        return enqueue_for_vendor();
    }
    // The device may lack the values of the kernel's variables, or the chosen sub-groups.
    const auto variables = variables_for(request_, kernel_);
    std::string reason;
    try {
        if (needs_chosen_sub_groups(kernel_) ||
            (variables && variables->need_executor(*kernel_->kernel))) {
            run_unwanted();
            return CL_SUCCESS;
        }
    } catch (const Error& error) {
        takeover_.reset();
        reason = error.what();
    }
    const Status status = enqueue_for_vendor();
    if (status == CL_SUCCESS && has_work_items() && variables) {
        variables->note_vendor_launch(*kernel_->kernel);
    }
    if (status == CL_SUCCESS && has_work_items() && needs_chosen_sub_groups(kernel_)) {
        note_device_sub_groups(*kernel_->kernel, reason);
    }
    return status;
}

void PendingKernel::run_unwanted() {
    Work work = prepare_unanalysed(describe_with(settings_of(request_.kernel)));
    PendingKernel::take_place();
    PendingKernel::with_memory(std::move(work));
}

PendingLaunch::Status PendingKernel::enqueue_for_vendor() {
    const auto turn = take_shared_turn();
    const std::shared_lock lock(enqueue_order());
    const LaunchRequest& call = request_;
    return call.type == CL_COMMAND_TASK
               ? next.clEnqueueTask(call.queue, call.kernel, call.wait_count, call.wait_list,
                                    call.event)
               : next.clEnqueueNDRangeKernel(call.queue, call.kernel, call.dimensions, call.offset,
                                             call.global, call.local, call.wait_count,
                                             call.wait_list, call.event);
}

Launch PendingKernel::describe_with(KernelSettings settings) {
    const Kernel& kernel = *kernel_->kernel;
    const Range range = plan_range(request_, kernel);
    local_size_ = range.local;
    takeover_ = std::make_unique<Takeover>(request_, kernel, std::move(settings));
    return {kernel_->module->compiled()->recipe, kernel.name, range, takeover_->memory().blocks(),
            takeover_->memory().arguments()};
}

void PendingKernel::take_place() {
    takeover_->await_device(request_);
    const std::unique_lock lock(enqueue_order());
    takeover_->enqueue(request_);
    if (const auto variables = variables_for(request_, kernel_)) {
        variables->note_executor_launch(*kernel_->kernel);
    }
}

void PendingKernel::with_memory(Work work) {
    Takeover::complete(std::move(takeover_), request_, std::move(work));
}

void PendingKernel::begin_step(bool is_last) {
    programs_event_ = programs_event_.value_or(request_.event);
    if (this_step_.get() != nullptr) {
        earlier_step_ = std::exchange(this_step_, Event());
        request_.wait_count = 1;
        request_.wait_list = earlier_step_.address();
        // If the program left the work-group size open, the device must choose as we did.
        request_.local = local_size_.data();
    }
    request_.event = is_last ? *programs_event_ : this_step_.address();
    request_.is_inner_step = !is_last;
}

void intercept_launches(cl_icd_dispatch& table) {
    route_launches<enqueue_launch>(table);
}

} // namespace offload::agent::opencl
