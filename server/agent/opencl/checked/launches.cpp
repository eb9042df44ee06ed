#include "server/agent/opencl/launches.h"

#include "server/agent/dispatch/bounds.h"
#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/device_copies.h"
#include "server/agent/opencl/events.h"

#include <cstring>

namespace offload::agent::opencl::checked {

namespace {

/// Stands for a buffer that the kernel must not touch. No memory is there.
constexpr uintptr_t unreachable = uintptr_t{0xdead} << 48;

cl_mem handle_in(const void* bytes, size_t size) {
    cl_mem handle = nullptr;
    if (bytes != nullptr && size == sizeof(void*)) {
        std::memcpy(static_cast<void*>(&handle), bytes, size);
    }
    return handle;
}

/// Describes a buffer that we did not see being made, such as one from OpenGL. It counts as
/// written.
BufferPointer describe_unknown_buffer(cl_mem memory, cl_context context) {
    const BufferPointer buffer = new_buffer(
        Buffer::Kind::buffer, context, info<size_t>(next.clGetMemObjectInfo, memory, CL_MEM_SIZE));
    buffer->storage = std::make_shared<Storage>(buffer->size, true);
    return buffer;
}

Bindings bind(const LaunchRequest& request, const LoadedKernel* copy, KernelSettings& settings) {
    Bindings bindings{{},
                      request.context(),
                      request.device(),
                      is_cpu(request.device()),
                      settings.reaches_any_device_memory};
    for (KernelArgument& argument : settings.arguments) {
        const bool has_bytes = argument.kind == KernelArgument::Kind::bytes;
        cl_mem handle =
            has_bytes ? handle_in(argument.bytes.data(), argument.bytes.size()) : nullptr;
        BufferPointer buffer = find_buffer(handle);
        if (buffer && buffer->kind == Buffer::Kind::image) {
            bindings.images[bindings.buffers.size()] = buffer;
        }
        if (const size_t index = bindings.buffers.size();
            copy != nullptr && index < copy->kernel->parameters.size()) {
            if (copy->kernel->parameters[index].kind != ParameterKind::buffer) {
                buffer = nullptr;
            } else if (!buffer && handle != nullptr) {
                buffer = describe_unknown_buffer(handle, request.context());
            }
        }
        bindings.buffers.push_back(buffer);
        if (buffer && buffer->kind != Buffer::Kind::image &&
            (buffer->freed || buffer->context != bindings.context)) {
            argument = {.kind = KernelArgument::Kind::pointer,
                        .pointer = reinterpret_cast<void*>(unreachable)};
        }
    }
    for (const void* pointer : settings.indirect_pointers) {
        bindings.declared.push_back(reinterpret_cast<uintptr_t>(pointer));
    }
    if (const auto variables = variables_for(request, copy)) {
        variables->bind(*copy->kernel, bindings);
    }
    return bindings;
}

std::string parameter_name(const Kernel& kernel, size_t index) {
    const std::string& name = kernel.parameters[index].name;
    return "argument " + std::to_string(index) + (name.empty() ? "" : " (" + name + ")");
}

/// Says which limit the launch exceeds, of those that a GPU enforces and a CPU's runtime may not.
/// It is empty if there is none.
std::string describe_excess(const LaunchRequest& request, const Kernel& kernel,
                            const KernelSettings& settings, const Bindings& bindings) {
    const auto limit = [&](cl_device_info name) {
        return info<cl_ulong>(next.clGetDeviceInfo, request.device(), name);
    };
    const auto over = [&](const std::string& what, uint64_t size, cl_device_info name) {
        return size > limit(name) ? what + " " + count_of(size, "byte") +
                                        ", and the device's limit is " + std::to_string(limit(name))
                                  : "";
    };
    uint64_t local = kernel.local_bytes;
    uint64_t arguments = 0;
    for (size_t index = 0; index < std::min(kernel.parameters.size(), settings.arguments.size());
         ++index) {
        const Parameter& parameter = kernel.parameters[index];
        const KernelArgument& given = settings.arguments[index];
        arguments += parameter.size;
        local += parameter.kind == ParameterKind::local ? given.size : 0;
        if (parameter.kind == ParameterKind::value && given.kind == KernelArgument::Kind::bytes &&
            given.size != parameter.size) {
            return parameter_name(kernel, index) + " was given " + count_of(given.size, "byte") +
                   ", but the kernel takes " + std::to_string(parameter.size);
        }
        const BufferPointer& buffer = bindings.buffers[index];
        if (buffer && parameter.kind == ParameterKind::buffer && !parameter.writable &&
            buffer->size > limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)) {
            return over("the constant buffer in " + parameter_name(kernel, index) + " has",
                        buffer->size, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
        }
    }
    const std::string excess = over("its local memory takes", local, CL_DEVICE_LOCAL_MEM_SIZE);
    return excess.empty() ? over("its arguments take", arguments, CL_DEVICE_MAX_PARAMETER_SIZE)
                          : excess;
}

class CheckedKernel final : public PendingKernel {
public:
    explicit CheckedKernel(const LaunchRequest& request)
        : PendingKernel(request), settings_(settings_of(request.kernel)),
          bindings_(bind(request, kernel(), settings_)) {}

    cl_int enqueue() {
        LaunchRequest& call = request();
        Enqueue command({call.queue, call.wait_count, call.wait_list, call.event},
                        Enqueue::MayBeDirect{});
        call.event = command.event();
        submission_ = &command;
        const ModelledLaunch modelled{command, bindings_};
        return command.finish(dispatch(*this, &modelled));
    }

    void show(LaunchRecord& record) const override {
        PendingKernel::show(record);
        for (size_t index = 0; index < std::min(bindings_.buffers.size(), record.arguments.size());
             ++index) {
            if (const BufferPointer& buffer = bindings_.buffers[index]) {
                record.arguments.at(index).size = buffer->size;
            }
        }
    }
    [[nodiscard]] std::string find_excess() const override {
        return describe_excess(request(), *kernel()->kernel, settings_, bindings_);
    }
    Launch describe() override {
        // A comparison describes the launch twice, and so may a check of bounds.
        return describe_with(analysis().compares || prefers_device() ? settings_
                                                                     : std::move(settings_));
    }
    [[nodiscard]] DeviceTarget device_target() const override {
        return target_for(request().device());
    }
    ReportAwaiter start_device_copy(const DeviceLaunch& launch) override {
        if (!may_block()) {
            throw Error("it was launched from a callback, or while a user event was unset");
        }
        submission_->use_runtime();
        return [this, await = enqueue_device_copy(request(), settings_, launch)] {
            submission_->let_others_in();
            return await();
        };
    }
    Status run_on_device() override {
        submission_->use_runtime();
        return PendingKernel::run_on_device();
    }
    void take_place() override {
        direct_ = may_be_direct() ? submission_->begin_direct(memory().pieces()) : nullptr;
        if (!direct_) {
            submission_->use_runtime();
            PendingKernel::take_place();
        }
    }
    void with_memory(Work work) override {
        if (direct_) {
            return std::exchange(direct_, nullptr)->run(request().type, work);
        }
        if (holds_queue() && !request().is_inner_step) {
            submission_->let_others_in();
        }
        PendingKernel::with_memory(std::move(work));
    }

private:
    /// A comparison runs the launch on the device too. Memory that we did not see being made is
    /// shared with another API, by commands that we may not see.
    [[nodiscard]] bool may_be_direct() const {
        const auto is_foreign = [](const Piece& piece) {
            return piece.memory.get() != nullptr && !find_buffer(piece.memory.get());
        };
        return !analysis().compares && !uses_variables(kernel()) &&
               std::ranges::none_of(memory().pieces(), is_foreign);
    }

    Enqueue* submission_ = nullptr;
    std::unique_ptr<DirectCommand> direct_;
    KernelSettings settings_;
    Bindings bindings_;
};

cl_int launch(const LaunchRequest& request) {
    return CheckedKernel(request).enqueue();
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    // A released buffer that the runtime still has does no harm here. It is reported if a kernel
    // uses it.
    cl_mem handle = handle_in(value, size);
    if (handle != nullptr && !is_held_back(handle) && !admits(handle)) {
        return CL_INVALID_MEM_OBJECT;
    }
    const cl_int status = inner.clSetKernelArg(kernel, index, size, value);
    if (status != CL_SUCCESS) {
        Call::current().add_detail(
            "argument " + std::to_string(index) + " of kernel " +
            info_text(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME) + " was given " +
            count_of(size, "byte"));
    }
    return status;
}

} // namespace

void check_launches(cl_icd_dispatch& table) {
    table.clSetKernelArg = set_argument;
    route_launches<launch>(table);
    if (prefers_device()) {
        follow_contexts(table);
    }
}

} // namespace offload::agent::opencl::checked
