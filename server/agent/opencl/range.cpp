#include "server/agent/opencl/range.h"

#include "server/agent/dispatch/sub_group_size.h"
#include "server/agent/opencl/device_traits.h"
#include "server/agent/opencl/kernels.h"
#include "server/base/shared.h"

#include <CL/cl_ext.h>

#include <map>

namespace offload::agent::opencl {

namespace {

struct Limits {
    uint64_t group = 0; ///< The largest that the runtime says the kernel can have.
    std::vector<size_t> by_axis;
    Size3 required{};
};

/// The loader's search for a function is too slow to repeat at each launch.
clGetKernelSuggestedLocalWorkSizeKHR_fn find_suggester(cl_platform_id platform) {
    static auto& known = lasting<Shared<std::map<cl_platform_id, void*>>>();
    const auto all = known.lock();
    const auto [entry, is_new] = all->try_emplace(platform);
    if (is_new) {
        entry->second = next.clGetExtensionFunctionAddressForPlatform(
            platform, "clGetKernelSuggestedLocalWorkSizeKHR");
    }
    return reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(entry->second);
}

/// Chooses the work-group size for a program that leaves the choice to the runtime.
Size3 choose_local_size(const LaunchRequest& request, const Range& range, const Limits& limits) {
    if (limits.required[0] != 0) {
        return limits.required;
    }
    Size3 local{1, 1, 1};
    const auto suggest = find_suggester(
        info<cl_platform_id>(next.clGetDeviceInfo, request.device(), CL_DEVICE_PLATFORM));
    if (suggest != nullptr &&
        suggest(request.queue, request.kernel, range.dimensions, range.offset.data(),
                range.global.data(), local.data()) == CL_SUCCESS &&
        volume(local) != 0) {
        return local;
    }
    // Take the largest size that divides the range, since kernels launched without a size count on
    // even groups.
    uint64_t room = limits.group;
    for (size_t axis = 0; axis < local.size(); ++axis) {
        local[axis] = std::min({room, range.global[axis], limits.by_axis[axis]});
        while (range.global[axis] % local[axis] != 0) {
            --local[axis];
        }
        room /= local[axis];
    }
    return local;
}

/// NVIDIA's driver says 256 for any kernel, and yet launches groups as large as the device has.
uint64_t largest_group(cl_device_id device, const Limits& limits) {
    return processor_of(device) == Processor::nvidia_gpu
               ? info<size_t>(next.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE)
               : limits.group;
}

bool allows_uneven_groups(cl_device_id device, const Kernel& kernel) {
    const int version = opencl_version(device);
    return !kernel.needs_uniform_groups &&
           (version >= 300 ? info<cl_bool>(next.clGetDeviceInfo, device,
                                           CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0
                           : version >= 200);
}

void plan_sub_groups(const LaunchRequest& request, Range& range) {
    const auto ask = [&](cl_kernel_sub_group_info name) {
        return info<size_t>(next.clGetKernelSubGroupInfo, request.kernel, request.device(), name,
                            range.dimensions * sizeof(size_t), range.local.data());
    };
    const size_t size = ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
    if (size == 0) {
        throw Error("the device does not say how large its sub-groups are");
    }
    range.sub_group_size = static_cast<uint32_t>(size);
    range.sub_groups_by_row =
        ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) > (volume(range.local) + size - 1) / size;
}

} // namespace

Range plan_range(const LaunchRequest& request, const Kernel& kernel) {
    if (request.dimensions < 1 || request.dimensions > 3 || request.global == nullptr) {
        throw Error("its range is not valid");
    }
    cl_device_id device = request.device();
    const auto ask = [&]<typename Value>(cl_kernel_work_group_info name, Value) {
        return info<Value>(next.clGetKernelWorkGroupInfo, request.kernel, device, name);
    };
    const Limits limits{
        ask(CL_KERNEL_WORK_GROUP_SIZE, size_t{}),
        info_list<size_t>(next.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES),
        ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, Size3{})};
    if (limits.group == 0 || limits.by_axis.size() < 3) {
        throw Error("the runtime does not give its work-group limits");
    }
    if (ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{}) >
        info<cl_ulong>(next.clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE)) {
        throw Error("it needs more local memory than the device has");
    }

    Range range{.dimensions = request.dimensions};
    std::copy_n(request.global, range.dimensions, range.global.begin());
    if (request.offset != nullptr) {
        std::copy_n(request.offset, range.dimensions, range.offset.begin());
    }
    if (std::ranges::count(range.global, 0) != 0) {
        throw Error("its range is empty");
    }
    if (request.local != nullptr) {
        std::copy_n(request.local, range.dimensions, range.local.begin());
    } else {
        range.local = choose_local_size(request, range, limits);
    }

    bool fits = volume(range.local) <= largest_group(device, limits) &&
                (limits.required[0] == 0 || limits.required == range.local);
    for (size_t axis = 0; axis < range.local.size(); ++axis) {
        const uint64_t size = range.local[axis];
        fits = fits && size > 0 && size <= limits.by_axis[axis] &&
               range.offset[axis] <= UINT64_MAX - range.global[axis] &&
               (range.global[axis] % size == 0 || allows_uneven_groups(device, kernel));
    }
    if (!fits) {
        throw Error("its work-group size is not one that the device allows");
    }
    range.sub_group_size = chosen_sub_group_size(find_kernel(request.kernel, device));
    if (kernel.uses_sub_groups && range.sub_group_size == 0) {
        plan_sub_groups(request, range);
    }
    return range;
}

} // namespace offload::agent::opencl
