#include "server/agent/opencl/extensions.h"

#include "server/agent/host_model/runtime_allocations.h"
#include "server/agent/opencl/device_turn.h"
#include "server/agent/opencl/device_usm.h"
#include "server/agent/opencl/kernels.h"
#include "server/agent/opencl/sub_groups.h"
#include "server/agent/opencl/unseen_calls.h"
#include "server/agent/opencl/variables.h"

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

template <typename Signature, auto Hook> struct Forward {
    using Function = Signature;
    static constexpr auto call = Hook;
};

struct AllocateShared {
    using Function = clSharedMemAllocINTEL_fn;
    static void* call(Function real, cl_context context, cl_device_id device,
                      const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                      cl_int* status) {
        void* base = real(context, device, properties, size, alignment, status);
        const bool migrates = base != nullptr && !is_cpu_context(context);
        note_allocation({migrates ? Allocation::Kind::migrating : Allocation::Kind::shared, context,
                         base, size});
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

constexpr auto in_turn = [](auto real, auto... arguments) {
    const auto turn = take_shared_turn();
    return real(arguments...);
};

/// A blocking copy waits after giving up the shared turn, since it may be waiting for a launch that
/// needs the sole turn.
cl_int copy_in_turn(clEnqueueMemcpyINTEL_fn real, cl_command_queue queue, cl_bool blocking,
                    void* to, const void* from, size_t size, cl_uint count, const cl_event* list,
                    cl_event* event) {
    if (blocking == CL_FALSE) {
        return in_turn(real, queue, blocking, to, from, size, count, list, event);
    }
    Event copied;
    cl_int status = in_turn(real, queue, CL_FALSE, to, from, size, count, list, copied.address());
    if (status == CL_SUCCESS) {
        next.clFlush(queue);
        status = next.clWaitForEvents(1, copied.address());
        if (event != nullptr) {
            *event = copied.release();
        }
    }
    return status;
}

constexpr auto unchanged = [](auto real, auto... arguments) { return real(arguments...); };

constexpr auto create_queue = [](auto real, auto... arguments) {
    return note_queue(real(arguments...));
};

#define OFFLOAD_FORWARD(name, ...) {#name, wrap<Forward<name##_fn, __VA_ARGS__>>}

void* intercept(const char* name, void* function) {
    static constexpr auto hooks = std::to_array<ExtensionHook>({
        {"clSetKernelArgMemPointerINTEL", wrap<SetPointerArgument>},
        {"clSharedMemAllocINTEL", wrap<AllocateShared>},
        {"clHostMemAllocINTEL", wrap<AllocateOnHost>},
        {"clMemFreeINTEL", wrap<Free>},
        {"clMemBlockingFreeINTEL", wrap<Free>},
        {"clCreateProgramWithILKHR", wrap<Forward<CreateWithIl, create_with_il>>},
        {"clSetProgramSpecializationConstant", wrap<Forward<SetConstant, set_constant>>},
        OFFLOAD_FORWARD(clDeviceMemAllocINTEL, allocate_device_usm),
        OFFLOAD_FORWARD(clGetMemAllocInfoINTEL, describe_usm),
        OFFLOAD_FORWARD(clCreateCommandQueueWithPropertiesKHR, create_queue),
        OFFLOAD_FORWARD(clEnqueueMemcpyINTEL, copy_in_turn),
        OFFLOAD_FORWARD(clEnqueueMemFillINTEL, in_turn),
        OFFLOAD_FORWARD(clEnqueueMemsetINTEL, in_turn),
        OFFLOAD_FORWARD(clEnqueueMemAdviseINTEL, in_turn),
        OFFLOAD_FORWARD(clEnqueueMigrateMemINTEL, in_turn),
        OFFLOAD_FORWARD(clEnqueueReadGlobalVariableINTEL, unchanged),
        OFFLOAD_FORWARD(clEnqueueWriteGlobalVariableINTEL, unchanged),
        {"clGetKernelSubGroupInfoKHR", wrap<Forward<GetSubGroupInfo, get_sub_group_info>>},
    });
    void* hooked = apply_hooks(hooks, name, function);
    return hooked != function || function == nullptr ? hooked
                                                     : watch_unknown_function(name, function);
}

} // namespace

void intercept_extensions(cl_icd_dispatch& table) {
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return intercept(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
    };
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return intercept(name, next.clGetExtensionFunctionAddress(name));
    };
    // These two extension functions have places in the table as well.
    for (const auto& [name, entry] :
         {std::pair{"clEnqueueAcquireEGLObjectsKHR", &table.clEnqueueAcquireEGLObjectsKHR},
          {"clEnqueueReleaseEGLObjectsKHR", &table.clEnqueueReleaseEGLObjectsKHR}}) {
        *entry = reinterpret_cast<std::remove_pointer_t<decltype(entry)>>(
            watch_unknown_function(name, reinterpret_cast<void*>(*entry)));
    }
}

} // namespace offload::agent::opencl
