#include "server/preflight/probe/probe.h"

#include <level_zero/zet_api.h>

#include <cstring>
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
    zet_device_debug_properties_t debug{.stype = ZET_STRUCTURE_TYPE_DEVICE_DEBUG_PROPERTIES};
    if (auto* query =
            find<decltype(zetDeviceGetDebugProperties)>(library, "zetDeviceGetDebugProperties")) {
        query(device, &debug);
    }
    report({"device",
            std::string(properties.name, strnlen(properties.name, sizeof properties.name)),
            (debug.flags & ZET_DEVICE_DEBUG_PROPERTY_FLAG_ATTACH) != 0 ? "attach" : "no"});
}

} // namespace

void level_zero() {
    void* library = open_loader("libze_loader.so.1");
    auto* initialise = library != nullptr ? find<decltype(zeInit)>(library, "zeInit") : nullptr;
    if (initialise == nullptr) {
        return;
    }
    const ze_result_t result = initialise(ZE_INIT_FLAG_GPU_ONLY);
    report({"init", std::to_string(result)});
    if (result != ZE_RESULT_SUCCESS) {
        return;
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
