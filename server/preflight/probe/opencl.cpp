#include "server/preflight/probe/probe.h"

#include "server/contracts/handshake.h"

#include <CL/cl.h>

#include <array>
#include <vector>

namespace offload::probe {

namespace {

template <typename Query, typename Object>
std::string text(Query query, Object object, cl_uint name) {
    std::array<char, 1024> letters{};
    query(object, name, letters.size() - 1, letters.data(), nullptr);
    return letters.data();
}

} // namespace

void opencl(const char* loader, const char* layer) {
    void* library = open_loader(loader);
    if (library == nullptr) {
        return;
    }
    auto* get_platforms = find<decltype(clGetPlatformIDs)>(library, "clGetPlatformIDs");
    auto* platform_info = find<decltype(clGetPlatformInfo)>(library, "clGetPlatformInfo");
    auto* get_devices = find<decltype(clGetDeviceIDs)>(library, "clGetDeviceIDs");
    auto* device_info = find<decltype(clGetDeviceInfo)>(library, "clGetDeviceInfo");
    cl_uint count = 0;
    if (get_platforms == nullptr || platform_info == nullptr || get_devices == nullptr ||
        device_info == nullptr || get_platforms(0, nullptr, &count) != CL_SUCCESS) {
        return;
    }
    std::vector<cl_platform_id> platforms(count);
    get_platforms(count, platforms.data(), nullptr);
    uint64_t answer = 0;
    if (count > 0) {
        platform_info(platforms[0], handshake::question, sizeof answer, &answer, nullptr);
    }
    if (answer == handshake::answer) {
        report({"layers"});
    } else if (dlopen(layer, RTLD_NOW | RTLD_NOLOAD) != nullptr) {
        report({"dropped"});
    }
    for (cl_platform_id platform : platforms) {
        if (get_devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
            continue;
        }
        std::vector<cl_device_id> devices(count);
        get_devices(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
        for (cl_device_id device : devices) {
            cl_device_type type = 0;
            device_info(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
            if ((type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) != 0) {
                report({"device", text(platform_info, platform, CL_PLATFORM_NAME),
                        text(device_info, device, CL_DEVICE_NAME),
                        (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "cpu",
                        text(device_info, device, CL_DEVICE_IL_VERSION)});
            }
        }
    }
}

} // namespace offload::probe
