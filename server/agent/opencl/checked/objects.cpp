// Tells the host model of the program's references to kernels and events.
#include "server/agent/opencl/checked/objects.h"

#include "server/agent/host_model/model.h"
#include "server/agent/opencl/checked/calls.h"

#include <unistd.h>

namespace offload::agent::opencl::checked {

namespace {

cl_kernel count_kernel(cl_kernel kernel) {
    if (kernel != nullptr) {
        // A cache holds one kernel for each name, program and thread, and that is no leak.
        const std::string purpose =
            info_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME) + " " +
            std::to_string(info<uintptr_t>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM)) + " " +
            std::to_string(gettid());
        const HostStack stack = HostStack::capture();
        lock_host_model()->objects.add(kernel, {"kernel", "clReleaseKernel"}, stack,
                                       std::hash<std::string>()(purpose));
    }
    return kernel;
}

template <auto Call, int Change> void follow_references(cl_icd_dispatch& table) {
    static const auto real = table.*Call;
    table.*Call = [](auto object) {
        lock_host_model()->objects.change_references(object, Change);
        return real(object);
    };
}

} // namespace

void count_event(cl_event event, const HostStack& stack) {
    lock_host_model()->objects.add(event, {"event", "clReleaseEvent"}, stack);
}

void count_objects(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    table.clCreateKernel = [](auto... arguments) {
        return count_kernel(inner.clCreateKernel(arguments...));
    };
    table.clCloneKernel = [](auto... arguments) {
        return count_kernel(inner.clCloneKernel(arguments...));
    };
    follow_references<&Table::clRetainKernel, 1>(table);
    follow_references<&Table::clReleaseKernel, -1>(table);
    follow_references<&Table::clRetainEvent, 1>(table);
    follow_references<&Table::clReleaseEvent, -1>(table);
}

} // namespace offload::agent::opencl::checked
