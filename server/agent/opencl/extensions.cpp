// Extension functions bypass the dispatch table: programs get their addresses by name.
#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/shared_memory.h"

#include <CL/cl_ext.h>

#include <atomic>

namespace offload::agent::opencl {

namespace {

// Each hook is called with the vendor's function first.

struct SetPointerArgument {
    using Function = clSetKernelArgMemPointerINTEL_fn;
    static cl_int call(Function real, cl_kernel kernel, cl_uint index, const void* pointer) {
        const cl_int status = real(kernel, index, pointer);
        if (status == CL_SUCCESS) {
            note_pointer_argument(kernel, index, pointer);
        }
        return status;
    }
};

struct AllocateOnDevice {
    using Function = clDeviceMemAllocINTEL_fn;
    static void* call(Function real, cl_context context, cl_device_id device,
                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                      cl_int* status) {
        void* base = real(context, device, properties, size, alignment, status);
        note_allocation({Allocation::Kind::device_usm, context, base, size});
        return base;
    }
};

struct Free {
    using Function = clMemFreeINTEL_fn;
    static cl_int call(Function real, cl_context context, void* base) {
        note_free(base);
        return real(context, base);
    }
};

struct CreateProgram {
    using Function = CreateWithIl;
    static constexpr auto call = create_with_il;
};

struct RecordLaunch {
    using Function = clCommandNDRangeKernelKHR_fn;
    template <typename... Arguments> static cl_int call(Function real, Arguments... arguments) {
        track([] {
            debugger::remark(
                "launches recorded in a command buffer are left to the vendor, so "
                "breakpoints do not stop in them. Use clEnqueueNDRangeKernel instead.");
        });
        return real(arguments...);
    }
};

/// A wrapper has no room for state, so each vendor's function gets a copy of its own.
template <typename Hook, size_t Copy = 0> void* wrap(void* function) {
    constexpr size_t max_copies = 8;
    if constexpr (Copy == max_copies) {
        return function;
    } else {
        using Function = Hook::Function;
        static std::atomic<void*> real = nullptr;
        void* taken = nullptr;
        if (!real.compare_exchange_strong(taken, function) && taken != function) {
            return wrap<Hook, Copy + 1>(function);
        }
        const Function wrapper = [](auto... arguments) {
            return Hook::call(reinterpret_cast<Function>(real.load()), arguments...);
        };
        return reinterpret_cast<void*>(wrapper);
    }
}

void* intercept(const char* name, void* function) {
    using Entry = std::pair<std::string_view, void* (*)(void*)>;
    static constexpr auto hooks =
        std::to_array<Entry>({{"clSetKernelArgMemPointerINTEL", wrap<SetPointerArgument>},
                              {"clDeviceMemAllocINTEL", wrap<AllocateOnDevice>},
                              {"clMemFreeINTEL", wrap<Free>},
                              {"clMemBlockingFreeINTEL", wrap<Free>},
                              {"clCreateProgramWithILKHR", wrap<CreateProgram>},
                              {"clCommandNDRangeKernelKHR", wrap<RecordLaunch>}});
    for (const auto& [hooked, make_wrapper] : hooks) {
        if (function != nullptr && hooked == name) {
            return make_wrapper(function);
        }
    }
    return function;
}

} // namespace

void intercept_extensions(cl_icd_dispatch& table) {
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return intercept(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
    };
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return intercept(name, next.clGetExtensionFunctionAddress(name));
    };
}

} // namespace offload::agent::opencl
