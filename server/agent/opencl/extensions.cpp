#include "server/agent/opencl/extensions.h"

#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/shared_memory.h"

namespace offload::agent::opencl {

namespace {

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

template <Allocation::Kind Kind> struct AllocateForDevice {
    using Function = clDeviceMemAllocINTEL_fn;
    static void* call(Function real, cl_context context, cl_device_id device,
                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                      cl_int* status) {
        void* base = real(context, device, properties, size, alignment, status);
        note_allocation({Kind, context, base, size});
        return base;
    }
};

struct AllocateOnHost {
    using Function = clHostMemAllocINTEL_fn;
    static void* call(Function real, cl_context context, const cl_mem_properties_intel* properties,
                      size_t size, cl_uint alignment, cl_int* status) {
        void* base = real(context, properties, size, alignment, status);
        note_allocation({Allocation::Kind::shared, context, base, size});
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
                "they neither stop nor are checked. Use clEnqueueNDRangeKernel instead.");
        });
        return real(arguments...);
    }
};

void* intercept(const char* name, void* function) {
    static constexpr auto hooks = std::to_array<ExtensionHook>(
        {{"clSetKernelArgMemPointerINTEL", wrap<SetPointerArgument>},
         {"clDeviceMemAllocINTEL", wrap<AllocateForDevice<Allocation::Kind::device_usm>>},
         {"clSharedMemAllocINTEL", wrap<AllocateForDevice<Allocation::Kind::shared>>},
         {"clHostMemAllocINTEL", wrap<AllocateOnHost>},
         {"clMemFreeINTEL", wrap<Free>},
         {"clMemBlockingFreeINTEL", wrap<Free>},
         {"clCreateProgramWithILKHR", wrap<CreateProgram>},
         {"clCommandNDRangeKernelKHR", wrap<RecordLaunch>}});
    return apply_hooks(hooks, name, function);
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
