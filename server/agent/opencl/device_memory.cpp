#include "server/agent/opencl/device_memory.h"

#include "server/agent/host_model/runtime_allocations.h"
#include "server/engine/executor/image.h"

#include <algorithm>

namespace offload::agent::opencl {

namespace {

namespace sampler = engine::sampler;

constexpr const char* device_usm_reason =
    "it can reach device USM, which the host cannot read, and the driver gave no shared USM in its "
    "place; use --device cpu";

uint32_t sampler_bits(cl_sampler handle) {
    const auto ask = [&](cl_sampler_info name) {
        return info<cl_uint>(next.clGetSamplerInfo, handle, name);
    };
    // The addressing modes come in the same order in the API and in the language.
    return (ask(CL_SAMPLER_NORMALIZED_COORDS) != 0 ? sampler::normalised : 0) |
           (((ask(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE) << 1) & sampler::addressing) |
           (ask(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR ? sampler::linear : sampler::nearest);
}

} // namespace

ImageShape describe_image(cl_mem handle) {
    const auto format = info<cl_image_format>(next.clGetImageInfo, handle, CL_IMAGE_FORMAT);
    const auto size = [&](cl_image_info name) {
        return std::max<int64_t>(1, info<int64_t>(next.clGetImageInfo, handle, name));
    };
    ImageShape image{format.image_channel_order, format.image_channel_data_type, 1};
    const auto type = about<cl_mem_object_type>(handle, CL_MEM_TYPE);
    image.size[0] = size(CL_IMAGE_WIDTH);
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
        type == CL_MEM_OBJECT_IMAGE3D) {
        image.size[image.dimensions++] = size(CL_IMAGE_HEIGHT);
    }
    if (type == CL_MEM_OBJECT_IMAGE3D) {
        image.size[image.dimensions++] = size(CL_IMAGE_DEPTH);
    }
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
        image.layers = size(CL_IMAGE_ARRAY_SIZE);
    }
    return image;
}

DeviceMemory::DeviceMemory(const LaunchRequest& request, const Kernel& kernel,
                           KernelSettings settings)
    : queue_(request.queue), context_(request.context()),
      shares_host_memory_(is_cpu(request.device())), kernel_(kernel),
      variables_(variables_for(request, find_kernel(request.kernel, request.queue))) {
    if (settings.arguments.size() > kernel.declared_parameters()) {
        throw Error("the vendor's copy of it has more parameters than gdb-offload's");
    }
    if (variables_) {
        variables_->check_reach(kernel);
        owner_ = retain(request.kernel);
    }
    settings.arguments.resize(kernel.parameters.size());
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Parameter& parameter = kernel.parameters[index];
        arguments_.push_back(parameter.variable ? plan_variable(*parameter.variable)
                                                : plan(parameter, settings.arguments[index]));
    }
    // Only now is it known where the mapped part of each buffer begins.
    for (Argument& argument : arguments_) {
        argument.offset -=
            argument.kind == Argument::Kind::block ? pieces_[argument.block].begin : 0;
    }
    for (const void* pointer : settings.indirect_pointers) {
        plan_pointer(pointer);
    }
    if (!shares_host_memory_ && settings.reaches_any_device_memory) {
        if (has_allocation(context_, Allocation::Kind::device_usm)) {
            throw Error(device_usm_reason);
        }
        reaches_device_usm_ |= has_allocation(context_, Allocation::Kind::posing_as_device);
    }
}

Argument DeviceMemory::plan(const Parameter& parameter, const KernelArgument& given) {
    const auto name = [&] {
        return "argument " + std::to_string(arguments_.size()) +
               (parameter.name.empty() ? "" : " (" + parameter.name + ")");
    };
    if (given.kind == KernelArgument::Kind::unset) {
        throw Error(name() + " is not set");
    }
    if (given.kind == KernelArgument::Kind::unknown) {
        throw Error(name() + " was set with " + given.bytes + ", which gdb-offload does not know");
    }
    if (given.kind == KernelArgument::Kind::pointer) {
        return plan_pointer(given.pointer);
    }
    switch (parameter.kind) {
    case ParameterKind::buffer:
        return plan_buffer(given.handle<cl_mem>(), parameter.writable);
    case ParameterKind::image:
        return plan_image(given.handle<cl_mem>(), parameter.writable);
    case ParameterKind::sampler:
        return Argument::of(uint64_t{sampler_bits(given.handle<cl_sampler>())});
    case ParameterKind::local:
        return Argument::local_memory(std::max<size_t>(given.size, 1));
    default:
        if (given.size != parameter.size || given.kind != KernelArgument::Kind::bytes) {
            throw Error(name() + " was given " + std::to_string(given.size) +
                        " bytes, but the kernel takes " + std::to_string(parameter.size));
        }
        return {.bytes = given.bytes};
    }
}

uint32_t DeviceMemory::piece_for(cl_mem memory) {
    for (uint32_t index = 0; index < pieces_.size(); ++index) {
        if (pieces_[index].memory.get() == memory) {
            return index;
        }
    }
    if (about<cl_context>(memory, CL_MEM_CONTEXT) != context_) {
        throw Error("one of its arguments is not a memory object of the queue's context");
    }
    check(next.clRetainMemObject(memory), "clRetainMemObject");
    pieces_.push_back({.memory = Memory(memory)});
    return pieces_.size() - 1;
}

Argument DeviceMemory::plan_buffer(cl_mem buffer, bool writable) {
    if (buffer == nullptr) {
        return Argument::of(uint64_t{0});
    }
    auto* parent = about<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    const size_t offset = parent != nullptr ? about<size_t>(buffer, CL_MEM_OFFSET) : 0;
    const uint32_t index = piece_for(parent != nullptr ? parent : buffer);
    Piece& piece = pieces_[index];
    piece.begin = std::min(piece.begin, offset);
    piece.end = std::max(piece.end, offset + about<size_t>(buffer, CL_MEM_SIZE));
    piece.writable |=
        writable && (about<cl_mem_flags>(buffer, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0;
    piece.staged = (about<cl_mem_flags>(piece.memory.get(), CL_MEM_FLAGS) &
                    (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)) != 0;
    return Argument::in_block(index, offset, about<size_t>(buffer, CL_MEM_SIZE));
}

Argument DeviceMemory::plan_image(cl_mem image, bool writable) {
    const uint32_t index = piece_for(image);
    Piece& piece = pieces_[index];
    piece.begin = 0;
    piece.end = engine::Image::of(piece.image.emplace(describe_image(image)), nullptr).bytes();
    piece.writable |= writable;
    piece.staged = true;
    return Argument::in_block(index, 0, 0);
}

Argument DeviceMemory::plan_pointer(const void* pointer) {
    using Kind = Allocation::Kind;
    const std::optional<Allocation> allocation = allocation_at(pointer);
    if (!allocation) {
        return Argument::of(pointer);
    }
    if (!shares_host_memory_ && allocation->kind == Kind::device_usm) {
        throw Error(device_usm_reason);
    }
    reaches_device_usm_ |= !shares_host_memory_ && allocation->kind == Kind::posing_as_device;
    auto* base = static_cast<std::byte*>(allocation->base);
    const size_t index = std::ranges::find(pieces_, base, &Piece::host) - pieces_.begin();
    if (index == pieces_.size()) {
        pieces_.push_back(
            {.begin = 0,
             .end = allocation->size,
             .writable = true,
             .host = base,
             .needs_map = !shares_host_memory_ && allocation->kind == Kind::coarse_svm});
    }
    const size_t offset = static_cast<const std::byte*>(pointer) - base;
    return Argument::in_block(index, offset, allocation->size - offset);
}

Argument DeviceMemory::plan_variable(uint32_t variable) {
    const uint64_t size = variables_->block(variable, kernel_).size;
    pieces_.push_back({.begin = 0,
                       .end = size,
                       .host = variables_->storage(variable).host,
                       .needs_map = false,
                       .variable = variable});
    return Argument::in_block(pieces_.size() - 1, 0, size);
}

void DeviceMemory::copy_variables(bool to_host, cl_event after, std::vector<Event>& events) const {
    for (const Piece& piece : pieces_) {
        if (void* device = piece.variable ? variables_->storage(*piece.variable).device : nullptr) {
            events.push_back(copy_variable(queue_, owner_.get(), variables_,
                                           to_host ? piece.host : device,
                                           to_host ? device : piece.host, piece.end, after));
        }
    }
}

std::vector<Block> DeviceMemory::blocks() const {
    std::vector<Block> blocks;
    for (const Piece& piece : pieces_) {
        if (piece.variable) {
            blocks.push_back(variables_->block(*piece.variable, kernel_));
            continue;
        }
        const bool is_allocation = piece.memory.get() == nullptr;
        blocks.push_back({piece.end - piece.begin, piece.writable,
                          is_allocation ? reinterpret_cast<uintptr_t>(piece.host) : 0,
                          piece.image});
    }
    return blocks;
}

void DeviceMemory::acquire(cl_event start, std::vector<Event>& events) {
    for (Piece& piece : pieces_) {
        if (piece.needs_map) {
            piece.map(queue_, start, events);
        }
        contents_.push_back(piece.host);
    }
    copy_variables(true, start, events);
    has_variables_ = true;
}

void DeviceMemory::release(cl_event ran, std::vector<Event>& events) {
    if (std::exchange(has_variables_, false)) {
        copy_variables(false, ran, events);
    }
    for (Piece& piece : pieces_) {
        piece.unmap(queue_, ran, events);
    }
}

} // namespace offload::agent::opencl
