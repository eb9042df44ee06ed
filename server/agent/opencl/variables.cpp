#include "server/agent/opencl/variables.h"

#include "server/agent/opencl/kernels.h"

#include <CL/cl_ext.h>

namespace offload::agent::opencl {

namespace {

template <typename Function> Function intel_function(cl_device_id device, const char* name) {
    return reinterpret_cast<Function>(next.clGetExtensionFunctionAddressForPlatform(
        info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM), name));
}

std::shared_ptr<ProgramVariables> locate_variables(const LaunchRequest& request,
                                                   const Module& module) {
    using GetPointer = cl_int (*)(cl_device_id, cl_program, const char*, size_t*, void**);
    cl_device_id device = request.device();
    auto* program = info<cl_program>(next.clGetKernelInfo, request.kernel, CL_KERNEL_PROGRAM);
    const auto get = intel_function<GetPointer>(device, "clGetDeviceGlobalVariablePointerINTEL");
    return std::make_shared<ProgramVariables>(
        module, is_cpu(device) ? ProgramVariables::Device::cpu : ProgramVariables::Device::gpu,
        request.context(), [&](const std::string& name, uint64_t size) {
            size_t found = 0;
            void* address = nullptr;
            return get != nullptr &&
                           get(device, program, name.c_str(), &found, &address) == CL_SUCCESS &&
                           found >= size
                       ? address
                       : nullptr;
        });
}

} // namespace

std::shared_ptr<ProgramVariables> variables_for(const LaunchRequest& request,
                                                const LoadedKernel* kernel) {
    if (!uses_variables(kernel)) {
        return nullptr;
    }
    // Each build of a program starts with new variables.
    using ByDevice = std::map<cl_device_id, std::shared_ptr<ProgramVariables>>;
    static auto& builds =
        lasting<Shared<std::map<std::weak_ptr<Build>, ByDevice, std::owner_less<>>>>();
    const std::shared_ptr<Build> build = build_of(request.kernel);
    const auto all = builds.lock();
    std::erase_if(*all, [](const auto& entry) { return entry.first.expired(); });
    std::shared_ptr<ProgramVariables>& variables = (*all)[build][request.device()];
    if (!variables) {
        variables = locate_variables(request, *kernel->module);
    }
    return variables;
}

Event copy_variable(cl_command_queue queue, cl_kernel kernel,
                    std::shared_ptr<ProgramVariables> variables, void* to, const void* from,
                    size_t size, cl_event after) {
    const auto copy = intel_function<clEnqueueMemcpyINTEL_fn>(
        info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE),
        "clEnqueueMemcpyINTEL");
    Event copied;
    check(copy != nullptr ? copy(queue, CL_FALSE, to, from, size, 1, &after, copied.address())
                          : CL_INVALID_OPERATION,
          "copying a program-scope variable");
    using Held = std::pair<KernelReference, std::shared_ptr<ProgramVariables>>;
    const auto let_go = [](cl_event, cl_int, void* held) {
        const std::unique_ptr<Held> owner(static_cast<Held*>(held));
    };
    next.clSetEventCallback(copied.get(), CL_COMPLETE, let_go,
                            std::make_unique<Held>(retain(kernel), std::move(variables)).release());
    return copied;
}

} // namespace offload::agent::opencl
