#include "server/agent/opencl/recorded_command.h"

#include "server/agent/host_model/buffers.h"
#include "server/agent/opencl/kernels.h"

#include <cstring>

namespace offload::agent::opencl {

#define TWIN(name) offsetof(cl_icd_dispatch, name)
const std::array<CommandKind, 11> command_kinds{{
    {"clCommandNDRangeKernelKHR", "kvrrr", TWIN(clEnqueueNDRangeKernel)},
    {"clCommandBarrierWithWaitListKHR", ""},
    {"clCommandCopyBufferKHR", "mmvvv", TWIN(clEnqueueCopyBuffer)},
    {"clCommandCopyBufferRectKHR", "mmtttvvvv", TWIN(clEnqueueCopyBufferRect)},
    {"clCommandCopyBufferToImageKHR", "mmvtt", TWIN(clEnqueueCopyBufferToImage)},
    {"clCommandCopyImageKHR", "mmttt", TWIN(clEnqueueCopyImage)},
    {"clCommandCopyImageToBufferKHR", "mmttv", TWIN(clEnqueueCopyImageToBuffer)},
    {"clCommandFillBufferKHR", "mpvvv", TWIN(clEnqueueFillBuffer)},
    {"clCommandFillImageKHR", "mctt", TWIN(clEnqueueFillImage)},
    {"clCommandSVMMemcpyKHR", "vvv", TWIN(clEnqueueSVMMemcpy)},
    {"clCommandSVMMemFillKHR", "vpvv", TWIN(clEnqueueSVMMemFill)},
}};
#undef TWIN

namespace {

std::vector<char> copy_of(const void* data, size_t size) {
    const auto* bytes = static_cast<const char*>(data);
    return {bytes, bytes + (data != nullptr ? size : 0)};
}

size_t pointed_bytes(char parameter, std::span<const Word> arguments, size_t index) {
    switch (parameter) {
    case 't':
        return 3 * sizeof(size_t);
    case 'r':
        return static_cast<cl_uint>(arguments[1]) * sizeof(size_t);
    case 'p':
        return arguments[index + 1];
    case 'c':
        return info<cl_image_format>(next.clGetImageInfo, reinterpret_cast<cl_mem>(arguments[0]),
                                     CL_IMAGE_FORMAT)
                           .image_channel_order == CL_DEPTH
                   ? sizeof(cl_float)
                   : sizeof(cl_float4);
    default:
        return 0;
    }
}

} // namespace

RecordedCommand::RecordedCommand(const Tables& tables, const CommandKind& kind,
                                 std::span<const Word> arguments)
    : tables_(tables), kind_(kind), arguments_(arguments.begin(), arguments.end()) {
    for (size_t index = 0; index < arguments.size(); ++index) {
        const char parameter = kind.parameters[index];
        copies_.push_back(copy_of(reinterpret_cast<const void*>(arguments[index]),
                                  pointed_bytes(parameter, arguments, index)));
        if (parameter == 'm') {
            hold(reinterpret_cast<cl_mem>(arguments[index]));
        } else if (parameter == 'k') {
            // The clone keeps the arguments that the kernel has now.
            cl_int status = CL_SUCCESS;
            kernel_ =
                tables.plain.clCloneKernel(reinterpret_cast<cl_kernel>(arguments[0]), &status);
            check(status, "clCloneKernel");
            arguments_[index] = reinterpret_cast<Word>(kernel_);
            hold_arguments();
        }
    }
}

RecordedCommand::~RecordedCommand() {
    if (kernel_ != nullptr) {
        tables_.plain.clReleaseKernel(kernel_);
    }
    std::ranges::for_each(held_, tables_.checked.clReleaseMemObject);
}

/// The vendor's command buffer keeps the memory alive, and the host model must know that too.
void RecordedCommand::hold(cl_mem memory) {
    if (const BufferPointer buffer = find_buffer(memory); buffer && !buffer->freed) {
        // If the command buffer is never released, the program has not forgotten this buffer.
        buffer->may_leak = true;
        tables_.checked.clRetainMemObject(held_.emplace_back(memory));
    }
}

void RecordedCommand::hold_arguments() {
    const std::vector<cl_mem> earlier = std::exchange(held_, {});
    for (const KernelArgument& argument : settings_of(kernel_).arguments) {
        hold(argument.handle<cl_mem>());
    }
    std::ranges::for_each(earlier, tables_.checked.clReleaseMemObject);
}

cl_int RecordedCommand::enqueue(cl_command_queue queue, const std::vector<cl_event>& after,
                                cl_event* event) const {
    Words words{reinterpret_cast<Word>(queue)};
    // clEnqueueSVMMemcpy first asks whether to block, and the word that is skipped says no.
    size_t count = kind_.twin == offsetof(cl_icd_dispatch, clEnqueueSVMMemcpy) ? 2 : 1;
    for (size_t index = 0; index < arguments_.size(); ++index) {
        words.at(count++) = copies_[index].empty() ? arguments_[index]
                                                   : reinterpret_cast<Word>(copies_[index].data());
    }
    words.at(count++) = after.size();
    words.at(count++) = after.empty() ? 0 : reinterpret_cast<Word>(after.data());
    words.at(count) = reinterpret_cast<Word>(event);
    AnyFunction twin = nullptr;
    std::memcpy(static_cast<void*>(&twin),
                reinterpret_cast<const char*>(&tables_.checked) + kind_.twin, sizeof twin);
    return static_cast<cl_int>(std::apply(twin, words));
}

void RecordedCommand::update(const LaunchUpdate& update) {
    const cl_icd_dispatch& plain = tables_.plain;
    for (const auto& [index, size, value] : std::span(update.arguments, update.argument_count)) {
        check(plain.clSetKernelArg(kernel_, index, size, value), "clSetKernelArg");
    }
    for (const auto& [index, size, value] : std::span(update.pointers, update.pointer_count)) {
        check(plain.clSetKernelArgSVMPointer(kernel_, index, value), "clSetKernelArgSVMPointer");
    }
    for (const auto& [name, size, value] : std::span(update.exec_infos, update.exec_info_count)) {
        check(plain.clSetKernelExecInfo(kernel_, name, size, value), "clSetKernelExecInfo");
    }
    for (size_t index = 2; const size_t* sizes : update.range) {
        if (sizes != nullptr) {
            copies_[index] = copy_of(sizes, pointed_bytes('r', arguments_, index));
        }
        ++index;
    }
    hold_arguments();
}

} // namespace offload::agent::opencl
