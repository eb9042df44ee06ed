#include "server/agent/opencl/device_memory.h"

#include "server/agent/opencl/shared_memory.h"

#include <algorithm>
#include <cstring>

namespace offload::agent::opencl {

namespace {

constexpr const char* device_usm_reason =
    "it can reach device USM, which the host cannot read, and the driver gave no shared USM in its "
    "place; use --device cpu";

template <typename Value> Value about(cl_mem memory, cl_mem_info name) {
    return info<Value>(next.clGetMemObjectInfo, memory, name);
}

uint32_t sampler_bits(cl_sampler handle) {
    const auto ask = [&](cl_sampler_info name) {
        return info<cl_uint>(next.clGetSamplerInfo, handle, name);
    };
    // The addressing modes come in the same order in the API and in the language.
    return (ask(CL_SAMPLER_NORMALIZED_COORDS) != 0 ? sampler::normalised : 0) |
           (((ask(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE) << 1) & sampler::addressing) |
           (ask(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR ? sampler::linear : sampler::nearest);
}

Image describe_image(cl_mem handle) {
    const auto format = info<cl_image_format>(next.clGetImageInfo, handle, CL_IMAGE_FORMAT);
    const auto size = [&](cl_image_info name) {
        return std::max<int64_t>(1, info<int64_t>(next.clGetImageInfo, handle, name));
    };
    Image image{.format = {format.image_channel_order, format.image_channel_data_type},
                .dimensions = 1};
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

} // namespace

DeviceMemory::DeviceMemory(const LaunchRequest& request, const Kernel& kernel,
                           KernelSettings settings)
    : queue_(request.queue), context_(request.context()),
      shares_host_memory_(is_cpu(request.device())) {
    if (settings.arguments.size() > kernel.parameters.size()) {
        throw Error("the vendor's copy of it has more parameters than gdb-offload's");
    }
    settings.arguments.resize(kernel.parameters.size());
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        uses_.push_back(plan(kernel.parameters[index], settings.arguments[index]));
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

DeviceMemory::Use DeviceMemory::plan(const Parameter& parameter, const KernelArgument& given) {
    const auto name = [&] {
        return "argument " + std::to_string(uses_.size()) +
               (parameter.name.empty() ? "" : " (" + parameter.name + ")");
    };
    if (given.kind == KernelArgument::Kind::unset) {
        throw Error(name() + " is not set");
    }
    if (given.kind == KernelArgument::Kind::unknown) {
        throw Error(name() + " was set with " + given.bytes + ", which gdb-offload does not know");
    }
    if (given.kind == KernelArgument::Kind::pointer) {
        plan_pointer(given.pointer);
        return {Argument::of(given.pointer, extent_from(given.pointer).size)};
    }
    switch (parameter.kind) {
    case ParameterKind::buffer:
        return plan_buffer(given.handle<cl_mem>(), parameter.writable);
    case ParameterKind::image:
        return plan_image(given.handle<cl_mem>(), parameter.writable);
    case ParameterKind::sampler:
        return {Argument::of(uint64_t{sampler_bits(given.handle<cl_sampler>())})};
    case ParameterKind::local:
        return {{.local_bytes = std::max<size_t>(given.size, 1)}};
    default:
        if (given.size != parameter.size || given.kind != KernelArgument::Kind::bytes) {
            throw Error(name() + " was given " + std::to_string(given.size) +
                        " bytes, but the kernel takes " + std::to_string(parameter.size));
        }
        return {{.bytes = given.bytes}};
    }
}

DeviceMemory::Region& DeviceMemory::region_for(cl_mem memory) {
    for (Region& region : regions_) {
        if (region.memory.get() == memory) {
            return region;
        }
    }
    if (about<cl_context>(memory, CL_MEM_CONTEXT) != context_) {
        throw Error("one of its arguments is not a memory object of the queue's context");
    }
    check(next.clRetainMemObject(memory), "clRetainMemObject");
    return regions_.emplace_back(Region{.memory = Memory(memory)});
}

DeviceMemory::Use DeviceMemory::plan_buffer(cl_mem buffer, bool writable) {
    if (buffer == nullptr) {
        return {Argument::of(nullptr)};
    }
    auto* parent = about<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    const size_t offset = parent != nullptr ? about<size_t>(buffer, CL_MEM_OFFSET) : 0;
    Region& region = region_for(parent != nullptr ? parent : buffer);
    region.begin = std::min(region.begin, offset);
    region.end = std::max(region.end, offset + about<size_t>(buffer, CL_MEM_SIZE));
    region.writable |=
        writable && (about<cl_mem_flags>(buffer, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0;
    region.staged = (about<cl_mem_flags>(region.memory.get(), CL_MEM_FLAGS) &
                     (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)) != 0;
    return {{.buffer_bytes = about<size_t>(buffer, CL_MEM_SIZE)}, &region, offset};
}

DeviceMemory::Use DeviceMemory::plan_image(cl_mem image, bool writable) {
    Region& region = region_for(image);
    region.begin = 0;
    region.end = region.image.emplace(describe_image(image)).bytes();
    region.writable |= writable;
    region.staged = true;
    return {{}, &region, 0};
}

void DeviceMemory::plan_pointer(const void* pointer) {
    const std::optional<Allocation> allocation = allocation_at(pointer);
    if (shares_host_memory_ || !allocation || allocation->kind == Allocation::Kind::shared) {
        return;
    }
    if (allocation->migrates()) {
        reaches_device_usm_ |= allocation->kind == Allocation::Kind::posing_as_device;
        return;
    }
    if (allocation->kind == Allocation::Kind::device_usm) {
        throw Error(device_usm_reason);
    }
    auto* base = static_cast<std::byte*>(allocation->base);
    if (std::ranges::find(regions_, base, &Region::host) == regions_.end()) {
        regions_.push_back({.begin = 0, .end = allocation->size, .writable = true, .host = base});
    }
}

Event DeviceMemory::copy(const Region& region, bool to_staging, cl_event after) const {
    Event copied;
    cl_mem original = region.memory.get();
    cl_mem staging = region.staging.get();
    if (!region.image) {
        check(next.clEnqueueCopyBuffer(queue_, to_staging ? original : staging,
                                       to_staging ? staging : original,
                                       to_staging ? region.begin : 0, to_staging ? 0 : region.begin,
                                       region.end - region.begin, 1, &after, copied.address()),
              "clEnqueueCopyBuffer");
        return copied;
    }
    const Size3 origin{};
    Size3 extent{};
    std::ranges::copy(region.image->size, extent.begin());
    if (region.image->layers > 0) {
        extent.at(region.image->dimensions) = region.image->layers;
    }
    check(to_staging
              ? next.clEnqueueCopyImageToBuffer(queue_, original, staging, origin.data(),
                                                extent.data(), 0, 1, &after, copied.address())
              : next.clEnqueueCopyBufferToImage(queue_, staging, original, 0, origin.data(),
                                                extent.data(), 1, &after, copied.address()),
          "copying an image");
    return copied;
}

void DeviceMemory::acquire(cl_event start, std::vector<Event>& events) {
    for (Region& region : regions_) {
        const size_t size = region.end - region.begin;
        const cl_map_flags flags = CL_MAP_READ | (region.writable ? CL_MAP_WRITE : 0);
        cl_event after = start;
        cl_int status = CL_SUCCESS;
        if (region.staged) {
            region.staging =
                Memory(next.clCreateBuffer(context_, CL_MEM_READ_WRITE, size, nullptr, &status));
            check(status, "clCreateBuffer");
            after = events.emplace_back(copy(region, true, start)).get();
        }
        Event mapped;
        if (region.memory.get() == nullptr) {
            status = next.clEnqueueSVMMap(queue_, CL_FALSE, flags, region.host, size, 1, &after,
                                          mapped.address());
        } else {
            region.host = static_cast<std::byte*>(next.clEnqueueMapBuffer(
                queue_, (region.staged ? region.staging : region.memory).get(), CL_FALSE, flags,
                region.staged ? 0 : region.begin, size, 1, &after, mapped.address(), &status));
        }
        check(status, "mapping its memory");
        region.mapped = true;
        if (region.image) {
            region.image->data = region.host;
        }
        events.push_back(std::move(mapped));
    }
}

void DeviceMemory::release(cl_event gate, std::vector<Event>& events) {
    for (Region& region : regions_) {
        if (!std::exchange(region.mapped, false)) {
            continue;
        }
        Event unmapped;
        check(region.memory.get() == nullptr
                  ? next.clEnqueueSVMUnmap(queue_, region.host, 1, &gate, unmapped.address())
                  : next.clEnqueueUnmapMemObject(
                        queue_, (region.staged ? region.staging : region.memory).get(), region.host,
                        1, &gate, unmapped.address()),
              "unmapping its memory");
        if (region.staged && region.writable) {
            events.push_back(copy(region, false, unmapped.get()));
        }
        events.push_back(std::move(unmapped));
    }
}

std::vector<Argument> DeviceMemory::arguments() const {
    std::vector<Argument> arguments;
    for (const Use& use : uses_) {
        if (use.region == nullptr) {
            arguments.push_back(use.argument);
        } else if (use.region->image) {
            arguments.push_back(Argument::of(&*use.region->image));
        } else {
            arguments.push_back(Argument::of(use.region->host + (use.offset - use.region->begin),
                                             use.argument.buffer_bytes));
        }
    }
    return arguments;
}

} // namespace offload::agent::opencl
