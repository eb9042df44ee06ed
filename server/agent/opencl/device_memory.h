#pragma once

#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/request.h"
#include "server/engine/executor/image.h"
#include "server/engine/executor/launch.h"

#include <deque>

namespace offload::agent::opencl {

/// Brings the memory that one launch uses within the host's reach, and hands it back.
class DeviceMemory {
public:
    /// Works out what is needed. Throws Error if some of it cannot be reached.
    DeviceMemory(const LaunchRequest& request, const Kernel& kernel, KernelSettings settings);

    /// Enqueues the maps, each to wait for `start`, and adds their events to `events`.
    void acquire(cl_event start, std::vector<Event>& events);
    /// Enqueues the unmaps of all that was acquired, each to wait for `gate`.
    void release(cl_event gate, std::vector<Event>& events);
    /// The addresses hold once the maps are enqueued; the contents, once they are complete.
    [[nodiscard]] std::vector<Argument> arguments() const;
    [[nodiscard]] bool reaches_device_usm() const { return reaches_device_usm_; }

private:
    /// One map. All the arguments that share a buffer share it, so they alias as on the device.
    struct Region {
        Memory memory; ///< A whole buffer or an image; none for SVM.
        size_t begin = SIZE_MAX;
        size_t end = 0;
        bool writable = false;
        std::optional<Image> image;
        bool staged =
            false; ///< It is copied through `staging`, since it cannot be mapped as it is.
        Memory staging;
        std::byte* host = nullptr;
        bool mapped = false;
    };
    struct Use {
        Argument argument; ///< Final, unless there is a region.
        const Region* region = nullptr;
        size_t offset = 0;
    };

    Use plan(const Parameter& parameter, const KernelArgument& given);
    Use plan_buffer(cl_mem buffer, bool writable);
    Use plan_image(cl_mem image, bool writable);
    void plan_pointer(const void* pointer);
    Region& region_for(cl_mem memory);
    Event copy(const Region& region, bool to_staging, cl_event after) const;

    cl_command_queue queue_;
    cl_context context_;
    bool shares_host_memory_;
    bool reaches_device_usm_ = false;
    std::deque<Region> regions_;
    std::vector<Use> uses_;
};

} // namespace offload::agent::opencl
