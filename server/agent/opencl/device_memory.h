#pragma once

#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/piece.h"
#include "server/agent/opencl/request.h"
#include "server/agent/opencl/variables.h"

namespace offload::agent::opencl {

ImageShape describe_image(cl_mem handle);

/// Brings the memory that one launch uses within the host's reach, and hands it back.
class DeviceMemory {
public:
    /// Works out what is needed. Throws Error if some of it cannot be reached.
    DeviceMemory(const LaunchRequest& request, const Kernel& kernel, KernelSettings settings);

    [[nodiscard]] std::vector<Block> blocks() const;
    [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
    [[nodiscard]] std::span<const Piece> pieces() const { return pieces_; }
    [[nodiscard]] bool reaches_device_usm() const { return reaches_device_usm_; }

    /// Enqueues the maps, each to wait for `start`, and adds their events to `events`.
    void acquire(cl_event start, std::vector<Event>& events);
    /// The addresses of the blocks. They are known once the maps are enqueued, and hold the data
    /// once the maps are complete.
    [[nodiscard]] engine::Contents contents() const { return contents_; }
    /// Enqueues the unmaps of all that was acquired, each to wait for `ran`.
    void release(cl_event ran, std::vector<Event>& events);

private:
    Argument plan(const Parameter& parameter, const KernelArgument& given);
    Argument plan_buffer(cl_mem buffer, bool writable);
    Argument plan_image(cl_mem image, bool writable);
    Argument plan_pointer(const void* pointer);
    Argument plan_variable(uint32_t variable);
    void copy_variables(bool to_host, cl_event after, std::vector<Event>& events) const;
    uint32_t piece_for(cl_mem memory);

    cl_command_queue queue_;
    cl_context context_;
    bool shares_host_memory_;
    bool reaches_device_usm_ = false;
    std::vector<Piece> pieces_;
    std::vector<Argument> arguments_;
    std::vector<std::byte*> contents_;
    const Kernel& kernel_;
    std::shared_ptr<ProgramVariables> variables_;
    bool has_variables_ = false; ///< They have been acquired, and not yet released.
    KernelReference owner_;      ///< It keeps the vendor's variables alive.
};

} // namespace offload::agent::opencl
