// The driver, its device and contexts, and what they say about themselves.
#include "server/agent/level_zero/driver/objects.h"

#include <chrono>
#include <cstring>
#include <thread>
#include <unistd.h>

namespace offload::agent::level_zero::driver {

namespace {

constexpr std::array<const char*, 2> extensions{ZE_MODULE_PROGRAM_EXP_NAME,
                                                ZE_GLOBAL_OFFSET_EXP_NAME};

uint64_t memory_bytes() {
    return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

ze_result_t get_drivers(uint32_t* count, ze_driver_handle_t* drivers) {
    static auto* const the_driver =
        static_cast<ze_driver_handle_t>(adopt(std::make_shared<Stateless>(), "ze_driver_handle_t"));
    return enumerate(count, drivers, 1,
                     [](ze_driver_handle_t& driver, uint32_t) { driver = the_driver; });
}

ze_result_t describe_device(ze_device_handle_t /*device*/, ze_device_properties_t* properties) {
    // Programs look for an Intel GPU, since no other kind has Level Zero.
    constexpr uint32_t intel = 0x8086;
    constexpr uint64_t ticks_per_second = 1'000'000'000;
    return answer(properties,
                  {.type = ZE_DEVICE_TYPE_GPU,
                   .vendorId = intel,
                   .coreClockRate = 1000,
                   .maxMemAllocSize = memory_bytes(),
                   .maxHardwareContexts = 1024,
                   .numThreadsPerEU = 1,
                   .physicalEUSimdWidth = 8,
                   .numEUsPerSubslice = 1,
                   .numSubslicesPerSlice = std::thread::hardware_concurrency(),
                   .numSlices = 1,
                   // The older form of this structure asks for nanoseconds per tick.
                   .timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
                                          ? ticks_per_second
                                          : 1,
                   .timestampValidBits = 63,
                   .kernelTimestampValidBits = 63,
                   .uuid = {{'g', 'd', 'b', '-', 'o', 'f', 'f', 'l', 'o', 'a', 'd'}},
                   .name = {"gdb-offload CPU device"}});
}

void add_driver(Functions& table) {
    table.zeInit = [](ze_init_flags_t flags) {
        return flags == ZE_INIT_FLAG_VPU_ONLY ? ZE_RESULT_ERROR_UNINITIALIZED : ZE_RESULT_SUCCESS;
    };
    table.zeInitDrivers = [](uint32_t* count, ze_driver_handle_t* drivers,
                             const DriverTypes* types) {
        return (types->flags & 1) != 0 ? get_drivers(count, drivers)
                                       : ZE_RESULT_ERROR_UNINITIALIZED;
    };
    table.zeDriverGet = get_drivers;
    table.zeDriverGetApiVersion = [](auto, ze_api_version_t* version) {
        *version = ZE_API_VERSION_1_3;
        return ZE_RESULT_SUCCESS;
    };
    table.zeDriverGetProperties = [](auto, ze_driver_properties_t* properties) {
        constexpr uint32_t version_1_3_0 = 0x01030000;
        return answer(properties, {.driverVersion = version_1_3_0});
    };
    table.zeDriverGetIpcProperties = [](auto, auto* properties) { return answer(properties, {}); };
    table.zeDriverGetExtensionProperties = [](auto, uint32_t* count, auto* properties) {
        return enumerate(count, properties, extensions.size(), [](auto& extension, uint32_t index) {
            extension = {.version = ZE_MAKE_VERSION(1, 0)};
            std::string_view(extensions.at(index)).copy(extension.name, sizeof extension.name - 1);
        });
    };
    table.zeDriverGetExtensionFunctionAddress = [](auto, const char*, void** function) {
        *function = nullptr;
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    };
    table.zeDriverGetLastErrorDescription = [](auto, const char** text) {
        *text = "";
        return ZE_RESULT_SUCCESS;
    };
}

void add_limits(Functions& table) {
    table.zeDeviceGetComputeProperties = [](auto, ze_device_compute_properties_t* properties) {
        return answer(properties, {.maxTotalGroupSize = max_group_size,
                                   .maxGroupSizeX = max_group_size,
                                   .maxGroupSizeY = max_group_size,
                                   .maxGroupSizeZ = max_group_size,
                                   .maxGroupCountX = UINT32_MAX,
                                   .maxGroupCountY = UINT32_MAX,
                                   .maxGroupCountZ = UINT32_MAX,
                                   .maxSharedLocalMemory = local_memory_bytes,
                                   .numSubGroupSizes = 3,
                                   .subGroupSizes = {8, usual_sub_group_size, 32}});
    };
    table.zeDeviceGetModuleProperties = [](auto, ze_device_module_properties_t* properties) {
        constexpr ze_device_fp_flags_t ieee =
            ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
            ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
            ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
        return answer(properties,
                      {.spirvVersionSupported = ZE_MAKE_VERSION(1, 4),
                       .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
                                ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
                       .fp16flags = ieee,
                       .fp32flags = ieee,
                       .fp64flags = ieee,
                       .maxArgumentsSize = 2048,
                       .printfBufferSize = 4 << 20});
    };
    table.zeDeviceGetCommandQueueGroupProperties = [](auto, uint32_t* count, auto* groups) {
        return enumerate(count, groups, 1, [](auto& group, uint32_t) {
            answer(&group, {.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                     ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
                            .maxMemoryFillPatternSize = max_pattern_bytes,
                            .numQueues = 1});
        });
    };
    table.zeDeviceGetMemoryProperties = [](auto, uint32_t* count, auto* memories) {
        return enumerate(count, memories, 1, [](auto& memory, uint32_t) {
            answer(&memory, {.totalSize = memory_bytes(), .name = {"host memory"}});
        });
    };
    table.zeDeviceGetMemoryAccessProperties = [](auto, auto* properties) {
        constexpr ze_memory_access_cap_flags_t usual =
            ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
        return answer(properties, {.hostAllocCapabilities = usual,
                                   .deviceAllocCapabilities = usual,
                                   .sharedSingleDeviceAllocCapabilities = usual});
    };
    table.zeDeviceGetCacheProperties = [](auto, uint32_t* count, auto* caches) {
        return enumerate(count, caches, 1,
                         [](auto& cache, uint32_t) { answer(&cache, {.cacheSize = 1 << 20}); });
    };
    table.zeDeviceGetImageProperties = [](auto, auto* properties) {
        return answer(properties, {});
    };
    table.zeDeviceGetExternalMemoryProperties = [](auto, auto* properties) {
        return answer(properties, {});
    };
}

} // namespace

ze_device_handle_t the_device() {
    static void* const device = adopt(std::make_shared<Stateless>(), "ze_device_handle_t");
    return static_cast<ze_device_handle_t>(device);
}

uint64_t now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_device(Functions& table) {
    add_driver(table);
    add_limits(table);
    table.zeDeviceGet = [](auto, uint32_t* count, ze_device_handle_t* devices) {
        return enumerate(count, devices, 1, [](auto& device, uint32_t) { device = the_device(); });
    };
    table.zeDeviceGetSubDevices = [](auto, uint32_t* count, auto*) {
        *count = 0;
        return ZE_RESULT_SUCCESS;
    };
    table.zeDeviceGetProperties = describe_device;
    table.zeDeviceGetStatus = succeed;
    table.zeDeviceCanAccessPeer = [](auto, auto, ze_bool_t* can) {
        *can = 1;
        return ZE_RESULT_SUCCESS;
    };
    table.zeDeviceGetGlobalTimestamps = [](auto, uint64_t* host, uint64_t* device) {
        *host = *device = now();
        return ZE_RESULT_SUCCESS;
    };
    table.zeContextCreate = [](auto, auto, auto* context) {
        return create(Stateless{}, "ze_context_handle_t", context);
    };
    table.zeContextCreateEx = [](auto, auto, auto, auto, auto* context) {
        return create(Stateless{}, "ze_context_handle_t", context);
    };
    table.zeContextDestroy = destroy_any;
    table.zeContextGetStatus = succeed;
    table.zeContextSystemBarrier = succeed;
}

} // namespace offload::agent::level_zero::driver
