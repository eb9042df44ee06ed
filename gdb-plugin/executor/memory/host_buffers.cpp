#include "gdb-plugin/executor/memory/host_buffers.h"

#include "gdb-plugin/executor/memory/fetching.h"
#include "gdb-plugin/executor/values/layouts.h"

#include <algorithm>
#include <cstring>

namespace offload::plugin {

namespace {

std::optional<MemoryRecord> record_with(const std::vector<MemoryRecord>& records, uint64_t handle) {
    const auto found = std::ranges::find_if(records, [&](const MemoryRecord& record) {
        using Kind = MemoryRecord::Kind;
        return record.kind == Kind::buffer || record.kind == Kind::image
                   ? record.handle == handle
                   : record.kind != Kind::mapping && handle - record.handle < record.size;
    });
    return found != records.end() ? std::optional(*found) : std::nullopt;
}

/// The part of the memory from `offset` on.
Buffer buffer_for(const Agent& agent, const std::string& name, const MemoryRecord& memory,
                  uint64_t offset, Elements elements) {
    Buffer buffer{.name = name,
                  .extent = {memory.handle, memory.size - offset},
                  .elements = std::move(elements),
                  .fetch =
                      [&agent, memory, offset](uint64_t start, uint64_t size) {
                          return fetch_memory(agent, memory, offset + start, size);
                      },
                  .may_be_in_use = !agent.work_item()};
    if (memory.kind == MemoryRecord::Kind::image) {
        buffer.image = memory.shape;
        buffer.elements = Elements::of_image(memory.shape, memory.size);
    }
    return buffer;
}

struct MemoryArgument {
    const Parameter* parameter = nullptr;
    uint64_t handle = 0;
    uint64_t code = 0; ///< An address in the kernel.
};

std::vector<MemoryArgument> memory_arguments(const Agent& agent, uint64_t launch_number) {
    const auto launch = gdb::read<LaunchRecord>(
        agent.state().history +
        (launch_number % DebuggerState::history_length * sizeof(LaunchRecord)));
    const KernelRecord& kernel = agent.kernel(launch.program, launch.kernel);
    const std::vector<Parameter>& parameters = kernel.kernel->parameters;
    uint64_t code = 0;
    for (const uint32_t function : kernel.kernel->functions) {
        const std::vector<uint64_t>& addresses = kernel.program->functions;
        if (code == 0 && function < addresses.size() &&
            gdb::place_of(addresses[function]).line != 0) {
            code = addresses[function];
        }
    }
    std::vector<MemoryArgument> arguments;
    for (size_t index = 0; index < std::min(parameters.size(), launch.arguments.size()); ++index) {
        if (parameters[index].kind == ParameterKind::buffer ||
            parameters[index].kind == ParameterKind::image) {
            MemoryArgument& argument = arguments.emplace_back(&parameters[index], 0, code);
            std::memcpy(&argument.handle, launch.arguments.at(index).bytes.data(),
                        sizeof(uint64_t));
        }
    }
    return arguments;
}

/// A cl_mem has no type, so this takes it from the latest kernel that was given the memory.
Elements elements_in_use(const Agent& agent, const MemoryRecord& memory) {
    const uint64_t latest = agent.state().launches;
    for (uint64_t number = latest;
         number > memory.launches_before && latest - number < DebuggerState::history_length;
         --number) {
        for (const MemoryArgument& argument : memory_arguments(agent, number)) {
            if (record_with({memory}, argument.handle) && argument.parameter->element_bytes != 0) {
                return elements_of_parameter(*argument.parameter, argument.code);
            }
        }
    }
    return {};
}

/// A sycl::buffer holds a shared pointer, whose count shows whether it has been constructed.
void require_constructed(const std::string& name, const gdb::Value& buffer) {
    constexpr uint64_t implausible = 1 << 20;
    uint64_t owners = 0;
    try {
        // The count follows the pointer to the table of virtual functions.
        owners = gdb::read<uint32_t>(
            buffer.member("impl").member("_M_refcount").member("_M_pi").integer() + sizeof(void*));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): it is refused below.
    }
    if (owners == 0 || owners >= implausible) {
        throw Error(name + " has not been constructed yet, or has been destroyed.");
    }
}

Buffer sycl_buffer(const Agent& agent, const std::string& name, const gdb::Value& value) {
    require_constructed(name, value);
    const uint64_t handle = find_sycl_buffer(agent, value.address().value_or(0));
    const std::optional<MemoryRecord> memory = record_with(memory_records(agent), handle);
    const std::optional<gdb::ValueType> element = value.type().template_argument(0);
    const std::optional<SyclIndex> range = index_in(value.member("Range"));
    const uint64_t offset = value.member("OffsetInBytes").integer();
    if (!memory || !element || !range || offset >= memory->size) {
        throw Error(name + " has no copy on an OpenCL device, as before its first launch. Show it "
                           "at a stop in a kernel, or through a host accessor.");
    }
    Buffer buffer = buffer_for(agent, name, *memory, offset, elements_of_type(*element));
    uint64_t bytes = element->size();
    for (const Code& length : range->words) {
        bytes *= value_of(length);
    }
    buffer.extent.size = std::min(buffer.extent.size, bytes);
    buffer.row = range->dimensions > 1 ? value_of(range->words.back()) : 0;
    return buffer;
}

} // namespace

std::optional<Buffer> find_host_buffer(const Agent& agent, const std::string& name,
                                       const gdb::Value& value) {
    const gdb::ValueType type = value.type();
    if (SyclName(type.name()).family == "buffer") {
        return sycl_buffer(agent, name, value);
    }
    // Khronos's C++ classes keep their handle in this member.
    if (type.member("object_")) {
        return find_host_buffer(agent, name, value.member("object_"));
    }
    const bool is_pointer = type.kind() == gdb::ValueType::Kind::pointer;
    if (!is_pointer && (!type.scalar() || type.size() != sizeof(uint64_t))) {
        return std::nullopt;
    }
    const uint64_t handle = value.integer();
    const std::optional<MemoryRecord> memory = record_with(memory_records(agent), handle);
    if (!memory) {
        if (is_pointer && contains(type.name(), "_cl_mem *")) {
            throw Error(name + " has not been created yet, or has been released.");
        }
        return std::nullopt;
    }
    const bool has_type =
        is_pointer && memory->kind != MemoryRecord::Kind::buffer && type.target().name() != "void";
    return buffer_for(agent, name, *memory, handle - memory->handle,
                      has_type ? elements_of_type(type.target()) : elements_in_use(agent, *memory));
}

std::vector<Buffer> buffers_of_latest_launch(const Agent& agent) {
    const uint64_t latest = agent.state().launches;
    if (latest == 0) {
        return {};
    }
    const std::vector<MemoryRecord> records = memory_records(agent);
    std::vector<Buffer> buffers;
    for (const MemoryArgument& argument : memory_arguments(agent, latest)) {
        // Memory that is newer than the launch has only been given the same address.
        if (const std::optional<MemoryRecord> memory = record_with(records, argument.handle);
            memory && memory->launches_before < latest && !argument.parameter->name.empty()) {
            buffers.push_back(buffer_for(
                agent, argument.parameter->name, *memory, argument.handle - memory->handle,
                elements_of_parameter(*argument.parameter, argument.code)));
        }
    }
    return buffers;
}

} // namespace offload::plugin
