#pragma once

#include "server/agent/dispatch/device_launch.h"
#include "server/agent/opencl/request.h"

namespace offload::agent::opencl {

/// The buffer for a device copy's report, and the memory that it is read into. A driver reads into
/// memory that it has mapped itself much faster than into the heap.
class ReportMemory {
public:
    /// Makes room for `capacity` records. Throws Error if it cannot.
    ReportMemory(cl_context context, cl_device_id device, size_t capacity);
    ReportMemory(const ReportMemory&) = delete;
    ReportMemory& operator=(const ReportMemory&) = delete;
    ~ReportMemory();

    [[nodiscard]] cl_mem buffer() const { return buffer_.get(); }
    [[nodiscard]] size_t capacity() const { return capacity_; }
    /// Has `count` records read once the request's launch has ended.
    void enqueue_read(const LaunchRequest& request, size_t count);
    /// Waits for that, and leaves the buffer all zeroes for another launch. Throws Error if the
    /// launch has failed.
    DeviceReport take();

private:
    using Queue = Reference<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue>;

    size_t capacity_;
    Memory buffer_;
    Memory staging_;
    Queue queue_; ///< The program's queues may be held up, or be gone before this is.
    std::span<device_report::TestRecord> records_; ///< Those of the latest launch.
    Event read_;
    cl_int status_ = CL_SUCCESS;
};

} // namespace offload::agent::opencl
