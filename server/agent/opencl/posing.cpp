// On the CPU route the program sees CPU devices alone, and gets one if it asks for a GPU.
#include "server/agent/opencl/runtime.h"
#include "server/agent/session/log.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace offload::agent::opencl {

namespace {

enum class Guise : uint8_t { undecided, cpu, gpu };

bool may_pose = false;
/// Follows the kind of device that the program last asked for by type.
std::atomic<Guise> guise = Guise::undecided;

void admit_posing() noexcept try {
    static std::atomic<bool> admitted = false;
    // Under gdb, the message that announces the route has told the user already.
    if (!admitted.exchange(true) && is_analysed() && !debugger::attached()) {
        note("the CPU posed as a GPU, so libraries may have chosen their GPU kernels. With "
             "--no-pose, the program sees the CPU as it is.");
    }
} catch (const std::exception& error) {
    debugger::remark(error.what());
}

/// The type to ask the runtime for; 0 if no device can do.
cl_device_type translate(cl_device_type type) {
    if (type == CL_DEVICE_TYPE_ALL || (type & CL_DEVICE_TYPE_DEFAULT) != 0) {
        return CL_DEVICE_TYPE_CPU;
    }
    if ((type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0 && may_pose) {
        guise = Guise::gpu;
        admit_posing();
        return CL_DEVICE_TYPE_CPU;
    }
    if ((type & CL_DEVICE_TYPE_CPU) != 0) {
        guise = Guise::cpu;
    }
    return type & CL_DEVICE_TYPE_CPU;
}

/// A program that got this far without asking about types has no need of a GPU.
void settle_posing() {
    Guise undecided = Guise::undecided;
    guise.compare_exchange_strong(undecided, Guise::cpu);
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
    const cl_device_type real = translate(type);
    if (real != 0 || type == 0) {
        return next.clGetDeviceIDs(platform, real, capacity, devices, count);
    }
    if (count != nullptr) {
        *count = 0;
    }
    return CL_DEVICE_NOT_FOUND;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* size_out) {
    const cl_int status = next.clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value != nullptr && may_pose) {
        // A program that lists all devices and then asks their types is looking for a GPU.
        Guise undecided = Guise::undecided;
        guise.compare_exchange_strong(undecided, Guise::gpu);
        if (guise == Guise::gpu) {
            const cl_device_type type = CL_DEVICE_TYPE_GPU;
            std::memcpy(value, &type, sizeof type);
            admit_posing();
        }
    }
    return status;
}

/// Programs often use the first platform without a test, so platforms with no CPU are left out.
cl_int get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) try {
    cl_uint total = 0;
    if ((platforms == nullptr && count == nullptr) || (platforms != nullptr && capacity == 0) ||
        next.clGetPlatformIDs(0, nullptr, &total) != CL_SUCCESS || total == 0) {
        return next.clGetPlatformIDs(capacity, platforms, count);
    }
    std::vector<cl_platform_id> found(total);
    next.clGetPlatformIDs(total, found.data(), nullptr);
    std::erase_if(found, [](cl_platform_id platform) {
        cl_uint cpus = 0;
        const std::string only = environment_value(variable::platform).value_or("");
        return next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, nullptr, &cpus) != CL_SUCCESS ||
               (!only.empty() &&
                info_text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME) != only);
    });
    if (platforms != nullptr) {
        std::copy_n(found.begin(), std::min<size_t>(capacity, found.size()), platforms);
    }
    if (count != nullptr) {
        *count = static_cast<cl_uint>(found.size());
    }
    return found.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
} catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
}

template <typename Notify>
cl_context create_posing_context(const cl_context_properties* properties, cl_uint count,
                                 const cl_device_id* devices, Notify notify, void* data,
                                 cl_int* status) {
    settle_posing();
    return next.clCreateContext(properties, count, devices, notify, data, status);
}

template <typename Notify>
cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    Notify notify, void* data, cl_int* status) {
    const cl_device_type real = translate(type);
    if (real == 0 && type != 0) {
        if (status != nullptr) {
            *status = CL_DEVICE_NOT_FOUND;
        }
        return nullptr;
    }
    settle_posing();
    std::array<cl_context_properties, 3> first_platform{CL_CONTEXT_PLATFORM, 0, 0};
    cl_platform_id platform = nullptr;
    if (properties == nullptr && get_platform_ids(1, &platform, nullptr) == CL_SUCCESS) {
        first_platform[1] = reinterpret_cast<cl_context_properties>(platform);
        properties = first_platform.data();
    }
    return next.clCreateContextFromType(properties, real, notify, data, status);
}

} // namespace

void intercept_devices(cl_icd_dispatch& table) {
    if (environment_value(variable::route) != "cpu") {
        return;
    }
    const std::string pose = environment_value(variable::pose).value_or("auto");
    may_pose = pose != "never";
    guise = pose == "asked" ? Guise::cpu : Guise::undecided;
    table.clGetPlatformIDs = get_platform_ids;
    table.clGetDeviceIDs = get_device_ids;
    table.clGetDeviceInfo = get_device_info;
    table.clCreateContext = create_posing_context;
    table.clCreateContextFromType = create_context_from_type;
}

} // namespace offload::agent::opencl
