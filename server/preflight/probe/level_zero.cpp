#include "server/preflight/probe/probe.h"

#include <level_zero/loader/ze_loader.h>
#include <level_zero/zet_api.h>

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <vector>

namespace offload::probe {

namespace {

template <typename Handle, typename Query, typename... Owner>
std::vector<Handle> enumerate(Query query, Owner... owner) {
    uint32_t count = 0;
    if (query == nullptr || query(owner..., &count, nullptr) != ZE_RESULT_SUCCESS) {
        return {};
    }
    std::vector<Handle> handles(count);
    return query(owner..., &count, handles.data()) == ZE_RESULT_SUCCESS ? handles
                                                                        : std::vector<Handle>();
}

void report_device(void* library, ze_device_handle_t device) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    find<decltype(zeDeviceGetProperties)>(library, "zeDeviceGetProperties")(device, &properties);
    if (properties.type != ZE_DEVICE_TYPE_GPU) {
        return;
    }
    zet_device_debug_properties_t debug{.stype = ZET_STRUCTURE_TYPE_DEVICE_DEBUG_PROPERTIES};
    // A driver may crash on this question, so we ask it only when the answer is needed.
    const bool debugging = std::getenv("ZET_ENABLE_PROGRAM_DEBUGGING") != nullptr;
    if (auto* query =
            find<decltype(zetDeviceGetDebugProperties)>(library, "zetDeviceGetDebugProperties");
        debugging && query != nullptr) {
        query(device, &debug);
    }
    report({"device",
            std::string(properties.name, strnlen(properties.name, sizeof properties.name)),
            (debug.flags & ZET_DEVICE_DEBUG_PROPERTY_FLAG_ATTACH) != 0 ? "attach" : "no"});
}

void report_version(void* library) {
    auto* query = find<decltype(zelLoaderGetVersions)>(library, "zelLoaderGetVersions");
    size_t count = 0;
    if (query == nullptr || query(&count, nullptr) != ZE_RESULT_SUCCESS) {
        return;
    }
    std::vector<zel_component_version_t> components(count);
    query(&count, components.data());
    for (const zel_component_version_t& component : components) {
        if (std::strcmp(component.component_name, "loader") == 0) {
            const zel_version_t& version = component.component_lib_version;
            report({"version", std::to_string(version.major) + "." + std::to_string(version.minor) +
                                   "." + std::to_string(version.patch)});
        }
    }
}

} // namespace

void level_zero(const char* loader, const char* drivers) {
    void* library = open_loader(loader);
    auto* initialise = library != nullptr ? find<decltype(zeInit)>(library, "zeInit") : nullptr;
    if (initialise == nullptr) {
        return;
    }
    const ze_result_t result = initialise(ZE_INIT_FLAG_GPU_ONLY);
    report({"init", std::to_string(result)});
    if (result != ZE_RESULT_SUCCESS) {
        return;
    }
    report_version(library);
    std::istringstream names(drivers);
    for (std::string name; std::getline(names, name, ',');) {
        if (dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) {
            report({"driver", name});
        }
    }
    for (auto* driver :
         enumerate<ze_driver_handle_t>(find<decltype(zeDriverGet)>(library, "zeDriverGet"))) {
        for (auto* device : enumerate<ze_device_handle_t>(
                 find<decltype(zeDeviceGet)>(library, "zeDeviceGet"), driver)) {
            report_device(library, device);
        }
    }
}

} // namespace offload::probe
