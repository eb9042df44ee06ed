#include "server/agent/level_zero/device_copies.h"

#include "server/base/error.h"

namespace offload::agent::level_zero {

namespace {

using device_report::TestRecord;

constexpr const char* copy_refused = "the driver refuses gdb-offload's build of it";

void require_success(ze_result_t result, const std::string& what) {
    if (result != ZE_RESULT_SUCCESS) {
        throw Error(what + ": " + name_of(result));
    }
}

} // namespace

DeviceTarget target_for(Device device) {
    if (mode.on_cpu) {
        throw Error("the device is a CPU");
    }
    ze_device_module_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    next.zeDeviceGetModuleProperties(device, &properties);
    if (ZE_MAJOR_VERSION(properties.spirvVersionSupported) != 1) {
        throw Error("the GPU's driver takes no SPIR-V");
    }
    if ((properties.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) == 0) {
        throw Error("the GPU has no atomics of 64 bits");
    }
    return {DeviceTarget::Format::spirv, 10 + ZE_MINOR_VERSION(properties.spirvVersionSupported)};
}

BuiltCopy::BuiltCopy(const Stream& stream, const DeviceLaunch& launch, const std::string& flags)
    : context_(stream.context) {
    try {
        build(stream, launch, flags);
    } catch (const Error& error) {
        problem_ = error.what();
    }
}

BuiltCopy::~BuiltCopy() {
    if (!report_.empty()) {
        next.zeMemFree(context_, report_.data());
    }
    if (kernel_ != nullptr) {
        next.zeKernelDestroy(kernel_);
    }
    if (module_ != nullptr) {
        next.zeModuleDestroy(module_);
    }
}

void BuiltCopy::build(const Stream& stream, const DeviceLaunch& launch, const std::string& flags) {
    const std::string& code = launch.copy.code;
    const std::string kept = options_for_driver(flags);
    const ze_module_desc_t module{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                  .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                  .inputSize = code.size(),
                                  .pInputModule = reinterpret_cast<const uint8_t*>(code.data()),
                                  .pBuildFlags = kept.c_str()};
    require_success(next.zeModuleCreate(context_, stream.device, &module, &module_, nullptr),
                    copy_refused);
    const ze_kernel_desc_t kernel{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                  .pKernelName = launch.launch.kernel.c_str()};
    require_success(next.zeKernelCreate(module_, &kernel, &kernel_), copy_refused);
    if (launch.copy.follows_pointers_in_structs()) {
        next.zeKernelSetIndirectAccess(kernel_, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
    }
    const ze_device_mem_alloc_desc_t on_device{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t on_host{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory = nullptr;
    require_success(next.zeMemAllocShared(context_, &on_device, &on_host,
                                          launch.record_count() * sizeof(TestRecord),
                                          alignof(TestRecord), stream.device, &memory),
                    "the GPU has no room for its report");
    report_ = {static_cast<TestRecord*>(memory), launch.record_count()};
}

void BuiltCopy::set_arguments(const DeviceLaunch& launch) {
    uint32_t index = 0;
    const auto set = [&](size_t size, const void* value) {
        require_success(next.zeKernelSetArgumentValue(kernel_, index++, size, value),
                        "the driver refuses an argument for gdb-offload's build of it");
    };
    for (const Argument& argument : launch.launch.arguments) {
        if (argument.kind == Argument::Kind::block) {
            const uint64_t address = launch.launch.blocks[argument.block].address + argument.offset;
            set(sizeof address, &address);
        } else if (argument.kind == Argument::Kind::local_memory) {
            set(argument.size, nullptr);
        } else {
            set(argument.bytes.size(), argument.bytes.data());
        }
    }
    const auto report = reinterpret_cast<uint64_t>(report_.data());
    set(sizeof report, &report);
    for (const uint64_t& number : launch.numbers) {
        set(sizeof number, &number);
    }
}

ReportAwaiter BuiltCopy::append(Stream& stream, const Step& step, const DeviceLaunch& launch,
                                bool uses_sub_groups) {
    if (!problem_.empty()) {
        throw Error(problem_);
    }
    const Range& range = launch.launch.range;
    // The program may have sized its buffers by the sub-groups of the vendor's own kernel.
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    next.zeKernelGetProperties(kernel_, &properties);
    if (uses_sub_groups && properties.maxSubgroupSize != range.sub_group_size) {
        throw Error("the tests would change the size of its sub-groups");
    }
    set_arguments(launch);
    const std::string refused = "the GPU refuses to launch it with the tests";
    require_success(
        next.zeKernelSetGroupSize(kernel_, range.local[0], range.local[1], range.local[2]),
        refused);
    if (std::exchange(offset_, range.offset) != range.offset) {
        require_success(next.zeKernelSetGlobalOffsetExp(kernel_, range.offset[0], range.offset[1],
                                                        range.offset[2]),
                        refused);
    }
    std::ranges::fill(report_, TestRecord{});
    const Size3 counts = range.groups();
    const ze_group_count_t groups{static_cast<uint32_t>(counts[0]),
                                  static_cast<uint32_t>(counts[1]),
                                  static_cast<uint32_t>(counts[2])};
    require_success(next.zeCommandListAppendLaunchKernel(stream.list(), kernel_, &groups,
                                                         step.signals, step.count(), step.events()),
                    refused);
    return [&stream, report = report_] {
        require_success(stream.drain(UINT64_MAX), "it failed on the GPU");
        return DeviceReport(report.begin(), report.end());
    };
}

} // namespace offload::agent::level_zero
