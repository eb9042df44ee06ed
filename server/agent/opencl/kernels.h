#pragma once

#include "server/agent/opencl/programs.h"

#include <functional>

namespace offload::agent::opencl {

/// An argument as the program last set it.
struct KernelArgument {
    /// For an `unknown` one, `bytes` has the name of the function that set it.
    enum class Kind : uint8_t { unset, bytes, size_only, pointer, unknown };
    Kind kind = Kind::unset;
    std::string bytes;
    size_t size = 0;
    void* pointer = nullptr;
    /// The size of the buffer whose handle is in `bytes`, once it has been looked up.
    size_t buffer_size = 0;

    template <typename Handle> [[nodiscard]] Handle handle() const {
        std::array<Handle, 1> handle{};
        if (kind == Kind::bytes) {
            bytes.copy(reinterpret_cast<char*>(handle.data()), sizeof handle);
        }
        return handle[0];
    }
};

/// All that the program has set on a cl_kernel.
struct KernelSettings {
    std::vector<KernelArgument> arguments;
    std::vector<void*> indirect_pointers;
    bool reaches_any_device_memory = false;
};

using KernelReference = Reference<cl_kernel, &cl_icd_dispatch::clReleaseKernel>;

inline KernelReference retain(cl_kernel kernel) {
    next.clRetainKernel(kernel);
    return KernelReference(kernel);
}

/// Our copy of the kernel for the queue's device; null if there is none.
const LoadedKernel* find_kernel(cl_kernel kernel, cl_command_queue queue);
const LoadedKernel* find_kernel(cl_kernel kernel, cl_device_id device);
std::shared_ptr<Build> build_of(cl_kernel kernel);
KernelSettings settings_of(cl_kernel kernel);
void look_at_arguments(cl_kernel kernel,
                       const std::function<void(std::span<KernelArgument>)>& look);
/// Empty for a handle that is not a live kernel's.
std::string name_of_kernel(cl_kernel kernel);
void note_pointer_argument(cl_kernel kernel, cl_uint index, const void* pointer);
void note_unknown_argument(cl_kernel kernel, cl_uint index, const std::string& function);

} // namespace offload::agent::opencl
