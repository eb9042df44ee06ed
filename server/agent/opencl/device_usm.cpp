#include "server/agent/opencl/device_usm.h"

#include "server/agent/host_model/runtime_allocations.h"

namespace offload::agent::opencl {

namespace {

/// Null if the device has no shared USM that kernels can use as they would device USM.
clSharedMemAllocINTEL_fn shared_allocator_of(cl_device_id device) {
    constexpr cl_device_unified_shared_memory_capabilities_intel needed =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const auto offered = info<cl_device_unified_shared_memory_capabilities_intel>(
        next.clGetDeviceInfo, device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL);
    if ((offered & needed) != needed) {
        return nullptr;
    }
    return reinterpret_cast<clSharedMemAllocINTEL_fn>(next.clGetExtensionFunctionAddressForPlatform(
        info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
        "clSharedMemAllocINTEL"));
}

/// The program's properties, and the wish that the memory start out on the device.
std::vector<cl_mem_properties_intel> placed_on_device(const cl_mem_properties_intel* given) {
    std::vector<cl_mem_properties_intel> properties{CL_MEM_ALLOC_FLAGS_INTEL,
                                                    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL};
    for (; given != nullptr && given[0] != 0; given += 2) {
        if (given[0] == CL_MEM_ALLOC_FLAGS_INTEL) {
            properties[1] |= given[1];
        } else {
            properties.insert(properties.end(), given, given + 2);
        }
    }
    properties.push_back(0);
    return properties;
}

} // namespace

void* allocate_device_usm(clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                          const cl_mem_properties_intel* properties, size_t size, cl_uint alignment,
                          cl_int* status) {
    void* base = nullptr;
    track([&] {
        const auto allocate = is_cpu(device) ? nullptr : shared_allocator_of(device);
        if (allocate == nullptr) {
            return;
        }
        base =
            allocate(context, device, placed_on_device(properties).data(), size, alignment, status);
        if (base == nullptr) {
            base = allocate(context, device, properties, size, alignment, status);
        }
        if (base != nullptr) {
            debugger::notify_once(Remark{"device USM is right at a stop in a kernel. At a stop in "
                                         "the host, gdb may show an older copy of it."});
        }
    });
    const auto kind =
        base != nullptr ? Allocation::Kind::posing_as_device : Allocation::Kind::device_usm;
    base = base != nullptr ? base : real(context, device, properties, size, alignment, status);
    note_allocation({kind, context, base, size});
    return base;
}

cl_int describe_usm(clGetMemAllocInfoINTEL_fn real, cl_context context, const void* pointer,
                    cl_mem_info_intel name, size_t size, void* value, size_t* size_out) {
    const cl_int status = real(context, pointer, name, size, value, size_out);
    const std::optional<Allocation> allocation = allocation_at(pointer);
    if (status != CL_SUCCESS || value == nullptr || !allocation ||
        allocation->kind != Allocation::Kind::posing_as_device) {
        return status;
    }
    if (name == CL_MEM_ALLOC_TYPE_INTEL) {
        auto& type = *static_cast<cl_unified_shared_memory_type_intel*>(value);
        type = type == CL_MEM_TYPE_SHARED_INTEL ? CL_MEM_TYPE_DEVICE_INTEL : type;
    } else if (name == CL_MEM_ALLOC_FLAGS_INTEL) {
        *static_cast<cl_mem_alloc_flags_intel*>(value) &=
            ~cl_mem_alloc_flags_intel{CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL};
    }
    return status;
}

} // namespace offload::agent::opencl
