#include "server/agent/opencl/device_copies.h"

#include "server/agent/opencl/device_traits.h"
#include "server/agent/opencl/device_turn.h"
#include "server/agent/opencl/errors.h"
#include "server/agent/opencl/report_memory.h"
#include "server/base/shared.h"

#include <CL/cl_ext.h>

namespace offload::agent::opencl {

namespace {

/// A device copy as the driver has built it for one device.
struct BuiltCopy {
    KernelReference kernel;
    std::string problem; ///< Why there is no kernel.
};

struct ContextCopies {
    int references = 1; ///< The program's own.
    std::map<std::pair<const DeviceCopy*, cl_device_id>, std::shared_ptr<BuiltCopy>> copies;
    /// One is null while a launch has it. Another thread's launch then makes its own.
    std::map<cl_device_id, std::shared_ptr<ReportMemory>> spare_reports;
};

auto copies_by_context() {
    static auto& all = lasting<Shared<std::map<cl_context, ContextCopies>>>();
    return all.lock();
}

KernelReference build_for_device(cl_context context, cl_device_id device,
                                 const DeviceLaunch& launch) {
    const std::string& code = launch.copy.code;
    const bool is_ptx = launch.copy.target.format == DeviceTarget::Format::ptx;
    const size_t size = code.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(code.c_str());
    cl_int status = CL_SUCCESS;
    const Reference<cl_program, &cl_icd_dispatch::clReleaseProgram> program(
        is_ptx
            ? next.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &status)
            : next.clCreateProgramWithIL(context, bytes, size, &status));
    const std::string refused = "the driver refuses gdb-offload's build of it";
    require_success(status, refused);
    std::string options;
    for (const Unit& unit : launch.launch.program->units) {
        // The copy is written as OpenCL C, whose older versions lack some of SPIR-V's built-ins.
        options += (unit.language == Language::spirv ? "-cl-std=CL2.0 " : "") + unit.options + " ";
    }
    options = is_ptx ? "" : options_for_driver(options);
    status = next.clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS) {
        const Strings log = split(
            info_text(next.clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG),
            "\n");
        const auto error = std::ranges::find_if(
            log, [](const std::string& line) { return contains(line, "rror"); });
        require_success(status, error != log.end() ? refused + ": " + *error : refused);
    }
    KernelReference kernel(
        next.clCreateKernel(program.get(), launch.launch.kernel.c_str(), &status));
    require_success(status, refused);
    return kernel;
}

std::shared_ptr<BuiltCopy> built_copy(const LaunchRequest& request, const DeviceLaunch& launch) {
    cl_context context = request.context();
    const std::pair key(&launch.copy, request.device());
    std::shared_ptr<BuiltCopy> built = (*copies_by_context())[context].copies[key];
    if (!built) {
        built = std::make_shared<BuiltCopy>();
        try {
            built->kernel = build_for_device(context, key.second, launch);
        } catch (const Error& error) {
            built->problem = error.what();
        }
        (*copies_by_context())[context].copies[key] = built;
    }
    return built->problem.empty() ? built : throw Error(built->problem);
}

cl_int set_pointer(cl_kernel kernel, cl_uint index, const void* pointer, cl_device_id device) {
    const auto set_usm = reinterpret_cast<clSetKernelArgMemPointerINTEL_fn>(
        next.clGetExtensionFunctionAddressForPlatform(
            info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
            "clSetKernelArgMemPointerINTEL"));
    return set_usm != nullptr && set_usm(kernel, index, pointer) == CL_SUCCESS
               ? CL_SUCCESS
               : next.clSetKernelArgSVMPointer(kernel, index, pointer);
}

void set_copy_arguments(cl_kernel kernel, cl_device_id device, const KernelSettings& settings,
                        const DeviceLaunch& launch, cl_mem report) {
    const std::string refused = "the driver refuses an argument for gdb-offload's build of it";
    cl_uint index = 0;
    for (const KernelArgument& given : settings.arguments) {
        const bool has_bytes = given.kind == KernelArgument::Kind::bytes;
        require_success(given.kind == KernelArgument::Kind::pointer
                            ? set_pointer(kernel, index, given.pointer, device)
                            : next.clSetKernelArg(kernel, index, given.size,
                                                  has_bytes ? given.bytes.data() : nullptr),
                        refused);
        ++index;
    }
    require_success(
        next.clSetKernelArg(kernel, index++, sizeof(cl_mem), static_cast<void*>(&report)), refused);
    for (const uint64_t& number : launch.numbers) {
        require_success(next.clSetKernelArg(kernel, index++, sizeof number, &number), refused);
    }
}

/// The driver must be told of the memory that pointers in structs lead to, as it was by the
/// program.
void declare_indirect_memory(cl_kernel kernel, const KernelSettings& settings) {
    // A driver refuses the kinds of memory that it does not have.
    const cl_bool yes = CL_TRUE;
    for (const cl_kernel_exec_info kind : {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                           CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                           CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL}) {
        next.clSetKernelExecInfo(kernel, kind, sizeof yes, &yes);
    }
    const std::vector<void*>& pointers = settings.indirect_pointers;
    const auto declare = [&](cl_kernel_exec_info kind) {
        return next.clSetKernelExecInfo(kernel, kind, pointers.size() * sizeof(void*),
                                        static_cast<const void*>(pointers.data()));
    };
    if (!pointers.empty() && declare(CL_KERNEL_EXEC_INFO_SVM_PTRS) != CL_SUCCESS) {
        require_success(declare(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL),
                        "the driver refuses its indirect pointers for gdb-offload's build of it");
    }
}

/// The program may have sized its buffers by the sub-groups of the vendor's own kernel.
void require_same_sub_groups(cl_kernel kernel, cl_device_id device, const Range& range) {
    if (range.sub_group_size != 0 &&
        info<size_t>(next.clGetKernelSubGroupInfo, kernel, device,
                     CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, range.dimensions * sizeof(size_t),
                     range.local.data()) != range.sub_group_size) {
        throw Error("the tests would change the size of its sub-groups");
    }
}

} // namespace

DeviceTarget target_for(cl_device_id device) {
    if (is_cpu(device)) {
        throw Error("the device is a CPU");
    }
    const auto number = [&](cl_device_info name) {
        return info<cl_uint>(next.clGetDeviceInfo, device, name);
    };
    if (number(CL_DEVICE_ADDRESS_BITS) != 64) {
        throw Error("the GPU's addresses do not have 64 bits");
    }
    if (processor_of(device) == Processor::nvidia_gpu &&
        number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) != 0) {
        return {DeviceTarget::Format::ptx, (10 * number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)) +
                                               number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)};
    }
    DeviceTarget target{DeviceTarget::Format::spirv};
    constexpr std::string_view first_major = "SPIR-V_1.";
    for (const std::string& name :
         split(info_text(next.clGetDeviceInfo, device, CL_DEVICE_IL_VERSION))) {
        if (name.starts_with(first_major)) {
            target.version = std::max<uint32_t>(
                target.version, 10 + parse_number(name.substr(first_major.size())).value_or(0));
        }
    }
    if (target.version == 0) {
        throw Error("the GPU's driver takes neither PTX nor SPIR-V");
    }
    if (!contains(info_text(next.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS),
                  "cl_khr_int64_extended_atomics")) {
        throw Error("the GPU has no atomics of 64 bits");
    }
    return target;
}

ReportAwaiter enqueue_device_copy(const LaunchRequest& request, const KernelSettings& settings,
                                  const DeviceLaunch& launch) {
    const std::shared_ptr<BuiltCopy> built = built_copy(request, launch);
    const size_t count = launch.record_count();
    const auto exchange_spare = [context = request.context(),
                                 device = request.device()](std::shared_ptr<ReportMemory> given) {
        return std::exchange((*copies_by_context())[context].spare_reports[device],
                             std::move(given));
    };
    std::shared_ptr<ReportMemory> report = exchange_spare(nullptr);
    if (!report || report->capacity() < count) {
        report = std::make_shared<ReportMemory>(request.context(), request.device(), count);
    }
    cl_kernel kernel = built->kernel.get();
    const Range& range = launch.launch.range;
    set_copy_arguments(kernel, request.device(), settings, launch, report->buffer());
    if (launch.copy.follows_pointers_in_structs()) {
        declare_indirect_memory(kernel, settings);
    }
    require_same_sub_groups(kernel, request.device(), range);

    const bool is_ptx = launch.copy.target.format == DeviceTarget::Format::ptx;
    const auto turn = take_shared_turn();
    require_success(request.type == CL_COMMAND_TASK
                        ? next.clEnqueueTask(request.queue, kernel, request.wait_count,
                                             request.wait_list, request.event)
                        : next.clEnqueueNDRangeKernel(request.queue, kernel, range.dimensions,
                                                      is_ptx ? nullptr : request.offset,
                                                      range.global.data(), range.local.data(),
                                                      request.wait_count, request.wait_list,
                                                      request.event),
                    "the GPU refuses to launch it with the tests");
    report->enqueue_read(request, count);
    return [report, exchange_spare] {
        DeviceReport records = report->take();
        exchange_spare(report);
        return records;
    };
}

void follow_contexts(cl_icd_dispatch& table) {
    static const cl_icd_dispatch below = table;
    table.clRetainContext = [](cl_context context) {
        const cl_int status = below.clRetainContext(context);
        track([&] { (*copies_by_context())[context].references += status == CL_SUCCESS ? 1 : 0; });
        return status;
    };
    table.clReleaseContext = [](cl_context context) {
        track([&] {
            ContextCopies released_after_unlock;
            const auto all = copies_by_context();
            if (--(*all)[context].references == 0) {
                released_after_unlock = std::move(all->extract(context).mapped());
            }
        });
        return below.clReleaseContext(context);
    };
}

} // namespace offload::agent::opencl
