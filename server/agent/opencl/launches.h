#pragma once

#include "server/agent/dispatch/pending_launch.h"
#include "server/agent/opencl/takeover.h"

namespace offload::agent::opencl {

/// A call of clEnqueueNDRangeKernel or clEnqueueTask.
class PendingKernel : public PendingLaunch {
public:
    explicit PendingKernel(const LaunchRequest& request);

    [[nodiscard]] const LoadedKernel* kernel() const override { return kernel_; }
    [[nodiscard]] std::string vendor_name() const override;
    [[nodiscard]] bool has_work_items() const override { return !request_.is_empty(); }
    void show(LaunchRecord& record) const override;
    Status run_on_device() override;
    Launch describe() override { return describe_with(settings_of(request_.kernel)); }
    void take_place() override;
    void with_memory(Work work) override;
    void begin_step(bool is_last) override;
    [[nodiscard]] Status status_for_excess() const override { return CL_OUT_OF_RESOURCES; }

protected:
    Launch describe_with(KernelSettings settings);
    /// Whether other threads' commands may join the queue before the kernel has run.
    [[nodiscard]] bool holds_queue() const { return takeover_->holds_queue(); }
    [[nodiscard]] const DeviceMemory& memory() const { return takeover_->memory(); }
    LaunchRequest& request() { return request_; }
    [[nodiscard]] const LaunchRequest& request() const { return request_; }

private:
    Status enqueue_for_vendor();
    /// Runs a launch that nobody wants in the executor. Throws Error if it cannot.
    void run_unwanted();

    LaunchRequest request_;
    const LoadedKernel* kernel_ = nullptr;
    std::unique_ptr<Takeover> takeover_;
    Size3 local_size_{};
    std::optional<cl_event*> programs_event_;
    Event earlier_step_;
    Event this_step_;
};

/// Sends both of OpenCL's ways to launch a kernel to `Launcher`.
template <auto Launcher> void route_launches(cl_icd_dispatch& table) {
    table.clEnqueueNDRangeKernel = [](auto... arguments) { return Launcher({arguments...}); };
    table.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, auto... events) {
        const size_t one = 1;
        return Launcher({queue, kernel, 1, nullptr, &one, &one, events..., CL_COMMAND_TASK});
    };
}

} // namespace offload::agent::opencl
