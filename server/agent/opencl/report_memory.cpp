#include "server/agent/opencl/report_memory.h"

#include "server/agent/opencl/errors.h"

namespace offload::agent::opencl {

using device_report::TestRecord;

ReportMemory::ReportMemory(cl_context context, cl_device_id device, size_t capacity)
    : capacity_(capacity) {
    const std::string no_room = "the GPU has no room for its report";
    DeviceReport zeroes(capacity);
    const size_t bytes = std::span(zeroes).size_bytes();
    cl_int status = CL_SUCCESS;
    const auto make = [&](cl_mem_flags flags) {
        Memory made(next.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, zeroes.data(),
                                        &status));
        require_success(status, no_room);
        return made;
    };
    buffer_ = make(CL_MEM_READ_WRITE);
    staging_ = make(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    queue_ = Queue(next.clCreateCommandQueue(context, device, 0, &status));
    require_success(status, no_room);
    void* mapped =
        next.clEnqueueMapBuffer(queue_.get(), staging_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                0, bytes, 0, nullptr, nullptr, &status);
    require_success(status, no_room);
    records_ = {static_cast<TestRecord*>(mapped), capacity};
    std::ranges::fill(records_, TestRecord{});
}

ReportMemory::~ReportMemory() {
    next.clEnqueueUnmapMemObject(queue_.get(), staging_.get(), records_.data(), 0, nullptr,
                                 nullptr);
    next.clFinish(queue_.get());
}

void ReportMemory::enqueue_read(const LaunchRequest& request, size_t count) {
    records_ = {records_.data(), count};
    status_ = next.clEnqueueReadBuffer(request.queue, buffer(), CL_FALSE, 0, records_.size_bytes(),
                                       records_.data(), 1, request.event, read_.address());
}

DeviceReport ReportMemory::take() {
    Event read = std::move(read_);
    require_success(status_ == CL_SUCCESS ? next.clWaitForEvents(1, read.address()) : status_,
                    "it failed on the GPU");
    DeviceReport report(records_.begin(), records_.end());
    if (std::ranges::any_of(report, &TestRecord::count)) {
        std::ranges::fill(records_, TestRecord{});
        require_success(next.clEnqueueWriteBuffer(queue_.get(), buffer(), CL_TRUE, 0,
                                                  records_.size_bytes(), records_.data(), 0,
                                                  nullptr, nullptr),
                        "its report could not be cleared");
    }
    return report;
}

} // namespace offload::agent::opencl
