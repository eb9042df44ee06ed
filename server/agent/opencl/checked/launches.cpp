#include "server/agent/opencl/launches.h"

#include "server/agent/opencl/checked/calls.h"
#include "server/agent/opencl/checked/memory.h"
#include "server/agent/opencl/checked/queues.h"
#include "server/agent/opencl/history.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/host_lines.h"
#include "server/engine/checks/launch_check.h"
#include "server/engine/memory/memory_state.h"

#include <cstring>
#include <unistd.h>

namespace offload::agent::opencl::checked {

namespace {

using namespace checks;
using Fate = KernelLaunched::Fate;

/// Stands for a buffer that the executor must not touch. No memory is there.
constexpr uintptr_t unreachable = uintptr_t{0xdead} << 48;

cl_mem handle_in(const void* bytes, size_t size) {
    cl_mem handle = nullptr;
    if (bytes != nullptr && size == sizeof(void*)) {
        std::memcpy(static_cast<void*>(&handle), bytes, size);
    }
    return handle;
}

/// For a buffer that came from elsewhere, such as OpenGL, with contents of its own.
BufferPointer describe_stranger(cl_mem memory, cl_context context) {
    const BufferPointer buffer =
        new_buffer(Buffer::Kind::buffer, context, 0,
                   info<size_t>(next.clGetMemObjectInfo, memory, CL_MEM_SIZE));
    buffer->storage = std::make_shared<Storage>(buffer->size, true);
    return buffer;
}

Bindings bind(const LaunchRequest& request, const Program::Slot* slot, KernelSettings& settings) {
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
        if (const size_t index = bindings.buffers.size();
            slot != nullptr && index < slot->kernel->parameters.size()) {
            if (slot->kernel->parameters[index].kind != ParameterKind::buffer) {
                buffer = nullptr;
            } else if (!buffer && handle != nullptr) {
                buffer = describe_stranger(handle, request.context());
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
    return bindings;
}

std::string parameter_name(const Kernel& kernel, size_t index) {
    const std::string& name = kernel.parameters[index].name;
    return "argument " + std::to_string(index) + (name.empty() ? "" : " (" + name + ")");
}

/// What a GPU would refuse, and a CPU's runtime may not; empty if nothing.
std::string find_excess(const LaunchRequest& request, const Kernel& kernel,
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

cl_int launch(LaunchRequest request) {
    static uint64_t launches = 0;
    Program::Slot* slot = nullptr;
    track([&] { slot = find_kernel(request.kernel, request.queue); });
    const std::string name = name_for_results(request, slot);
    LaunchRecord unseen;
    LaunchRecord& record =
        slot != nullptr && debugger::attached() ? announce_launch(request, *slot) : unseen;
    KernelSettings settings = settings_of(request.kernel);
    const Bindings bindings = bind(request, slot, settings);

    Submission submission({request.queue, request.wait_count, request.wait_list, request.event});
    request.event = submission.event();
    Command& command = *submission.command();
    command.number = ++launches;
    // A diagnosis ends where gdb's run did, and gdb counts only the kernels that have a copy.
    static uint64_t launches_with_copy = 0;
    const bool diagnoses = analysis().diagnoses != Symptom::none;
    if (diagnoses && slot != nullptr && ++launches_with_copy > analysis().launch_count) {
        _exit(0);
    }
    for (size_t index = 0; index < std::min(bindings.buffers.size(), record.arguments.size());
         ++index) {
        record.arguments.at(index).size = bindings.buffers[index] ? bindings.buffers[index]->size
                                                                  : record.arguments.at(index).size;
    }
    command.annotation = current_site();
    Choice choice = request.is_empty() || (diagnoses && slot == nullptr)
                        ? Choice::unselected
                        : choose_launch(name, slot != nullptr ? slot->kernel : nullptr);
    choice = !request.is_empty() && slot != nullptr && slot->wanted() ? Choice::selected : choice;
    const bool selected = choice == Choice::selected;
    const std::string excess =
        selected && slot != nullptr ? find_excess(request, *slot->kernel, settings, bindings) : "";
    Attempt attempt{nullptr, "gdb-offload has no copy of it"};
    if (selected && slot != nullptr && excess.empty()) {
        command.kernel = slot->kernel;
        command.manifest = &slot->program->compiled().manifest;
        attempt = try_takeover(request, *slot, std::move(settings),
                               check_launch(submission.command(), bindings));
    }
    if (attempt.takeover) {
        record.taken_over = true;
        if (attempt.takeover->holds_queue()) {
            submission.let_others_in();
        }
        Takeover::complete(std::move(attempt.takeover), request);
        return submission.finish(CL_SUCCESS);
    }

    cl_int status = CL_OUT_OF_RESOURCES;
    if (!excess.empty() && looks_for(FindingKind::invalid_argument)) {
        Call::current().blame({.kind = FindingKind::invalid_argument,
                               .message = "kernel " + name + " cannot be launched: " + excess,
                               .advice = "A GPU refuses such a launch, and so did gdb-offload. "
                                         "Keep within the kernel's types and the device's limits.",
                               .kernel = name,
                               .launch = command.number});
    } else {
        status = leave_to_vendor(request);
        Call::current().add_detail(
            selected && slot != nullptr ? "for kernel " + name + ", " + attempt.refusal : "");
    }
    submission.apply([bindings] { assume_written(bindings); });
    if (status == CL_SUCCESS) {
        count_unanalysed(choice, name, excess.empty() ? attempt.refusal : excess);
    }
    if (slot != nullptr && excess.empty()) {
        slot->record(selected ? Fate::declined : Fate::not_wanted, attempt.refusal);
    }
    return submission.finish(status);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    // One that is held back does no harm until a kernel uses it, which is then the finding.
    cl_mem handle = handle_in(value, size);
    if (handle != nullptr && !is_held_back(handle) && !Call::current().admits(handle)) {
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
}

} // namespace offload::agent::opencl::checked
