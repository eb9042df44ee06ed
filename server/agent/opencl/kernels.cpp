#include "server/agent/opencl/kernels.h"

#include "server/agent/opencl/sub_groups.h"
#include "server/base/shared.h"

#include <CL/cl_ext.h>

#include <unordered_map>

namespace offload::agent::opencl {

namespace {

struct KernelRecord {
    std::shared_ptr<Build> build;
    KernelSettings settings;
    /// The device of the last launch. `copy` is our copy of the kernel for that device.
    cl_device_id device = nullptr;
    const LoadedKernel* copy = nullptr;
};

auto kernel_records() {
    static auto& all = lasting<Shared<std::unordered_map<cl_kernel, KernelRecord>>>();
    return all.lock();
}

void add_kernel(cl_kernel kernel, cl_program program) {
    if (kernel != nullptr) {
        KernelRecord record{.build = find_build(program)};
        (*kernel_records())[kernel] = std::move(record);
    }
}

KernelArgument& argument_at(KernelRecord& record, cl_uint index) {
    std::vector<KernelArgument>& arguments = record.settings.arguments;
    arguments.resize(std::max<size_t>(arguments.size(), size_t{index} + 1));
    return arguments[index];
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    cl_kernel kernel = next.clCreateKernel(program, name, status);
    track([&] { add_kernel(kernel, program); });
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels,
                      cl_uint* count_out) {
    cl_uint own_count = 0;
    cl_uint* count = count_out != nullptr || kernels == nullptr ? count_out : &own_count;
    const cl_int status = next.clCreateKernelsInProgram(program, capacity, kernels, count);
    if (status == CL_SUCCESS && kernels != nullptr) {
        track([&] {
            for (cl_kernel kernel : std::span(kernels, *count)) {
                add_kernel(kernel, program);
            }
        });
    }
    return status;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* status) {
    cl_kernel kernel = next.clCloneKernel(original, status);
    if (kernel != nullptr) {
        track([&] {
            const auto all = kernel_records();
            (*all)[kernel] = KernelRecord((*all)[original]);
        });
    }
    return kernel;
}

cl_int release_kernel(cl_kernel kernel) {
    track([&] {
        if (info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1) {
            kernel_records()->erase(kernel);
        }
    });
    return next.clReleaseKernel(kernel);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    const cl_int status = next.clSetKernelArg(kernel, index, size, value);
    if (status == CL_SUCCESS) {
        track([&] {
            const auto all = kernel_records();
            KernelArgument& argument = argument_at((*all)[kernel], index);
            argument.kind =
                value != nullptr ? KernelArgument::Kind::bytes : KernelArgument::Kind::size_only;
            argument.size = size;
            argument.buffer_size = 0;
            if (value != nullptr) {
                argument.bytes.assign(static_cast<const char*>(value), size);
            }
        });
    }
    return status;
}

cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
    const cl_int status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
    if (status == CL_SUCCESS) {
        note_pointer_argument(kernel, index, pointer);
    }
    return status;
}

cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
    const cl_int status = next.clSetKernelExecInfo(kernel, name, size, value);
    if (status == CL_SUCCESS && value != nullptr) {
        track([&] {
            const auto all = kernel_records();
            KernelSettings& settings = (*all)[kernel].settings;
            if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS ||
                name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL) {
                const auto* pointers = static_cast<void* const*>(value);
                settings.indirect_pointers.assign(pointers, pointers + (size / sizeof(void*)));
            } else if (name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL) {
                settings.reaches_any_device_memory = *static_cast<const cl_bool*>(value) != 0;
                // What the program takes for device USM may be shared USM.
                if (settings.reaches_any_device_memory) {
                    next.clSetKernelExecInfo(
                        kernel, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, size, value);
                }
            }
        });
    }
    return status;
}

} // namespace

const LoadedKernel* find_kernel(cl_kernel kernel, cl_command_queue queue) {
    return find_kernel(kernel,
                       info<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE));
}

std::shared_ptr<Build> build_of(cl_kernel kernel) {
    return (*kernel_records())[kernel].build;
}

const LoadedKernel* find_kernel(cl_kernel kernel, cl_device_id device) {
    std::shared_ptr<Build> build;
    {
        const auto all = kernel_records();
        const auto found = all->find(kernel);
        if (found == all->end() || !found->second.build || device == nullptr) {
            return nullptr;
        }
        if (found->second.device == device) {
            return found->second.copy;
        }
        build = found->second.build;
    }
    const std::string name = info_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    const LoadedKernel* copy =
        build
            ->program_for(device, info<cl_program>(next.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM))
            .find(name);
    if (copy == nullptr) {
        debugger::remark(
            "kernel " + name +
            " is missing from gdb-offload's copy of its program, so it is "
            "left to the vendor. Does an #if on one of the vendor's macros define it?");
    }
    const auto all = kernel_records();
    KernelRecord& record = (*all)[kernel];
    record.device = device;
    record.copy = copy;
    return copy;
}

KernelSettings settings_of(cl_kernel kernel) {
    return (*kernel_records())[kernel].settings;
}

void look_at_arguments(cl_kernel kernel,
                       const std::function<void(std::span<KernelArgument>)>& look) {
    look((*kernel_records())[kernel].settings.arguments);
}

std::string name_of_kernel(cl_kernel kernel) {
    {
        const auto all = kernel_records();
        const auto found = all->find(kernel);
        if (found == all->end() || !found->second.build) {
            return {};
        }
        if (found->second.copy != nullptr) {
            return found->second.copy->kernel->display_name;
        }
    }
    return info_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
}

void note_pointer_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
    track([&] {
        argument_at((*kernel_records())[kernel], index) = {.kind = KernelArgument::Kind::pointer,
                                                           .pointer = const_cast<void*>(pointer)};
    });
}

void note_unknown_argument(cl_kernel kernel, cl_uint index, const std::string& function) {
    // The vendor has yet to see the call, so the index may be any number.
    if (index < info<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)) {
        argument_at((*kernel_records())[kernel], index) = {KernelArgument::Kind::unknown, function};
    }
}

void intercept_kernels(cl_icd_dispatch& table) {
    table.clCreateKernel = create_kernel;
    table.clCreateKernelsInProgram = create_kernels;
    table.clCloneKernel = clone_kernel;
    table.clReleaseKernel = release_kernel;
    table.clSetKernelArg = set_argument;
    table.clSetKernelArgSVMPointer = set_svm_argument;
    table.clSetKernelExecInfo = set_exec_info;
    table.clGetKernelSubGroupInfo = [](auto... arguments) {
        return get_sub_group_info(next.clGetKernelSubGroupInfo, arguments...);
    };
    table.clGetKernelSubGroupInfoKHR = [](auto... arguments) {
        return get_sub_group_info(next.clGetKernelSubGroupInfoKHR, arguments...);
    };
}

} // namespace offload::agent::opencl
