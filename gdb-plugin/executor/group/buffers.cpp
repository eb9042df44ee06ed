#include "gdb-plugin/executor/group/buffers.h"

#include "gdb-plugin/executor/group/items.h"
#include "gdb-plugin/executor/memory/contents.h"
#include "gdb-plugin/executor/memory/host_buffers.h"
#include "gdb-plugin/executor/values/layouts.h"
#include "server/contracts/inspection.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

/// A buffer or image that has a name where the program is stopped.
struct NamedBuffer : Buffer {
    uint64_t image_handle = 0; ///< What the kernel's code has for an image.
};
using NamedBuffers = std::vector<NamedBuffer>;

NamedBuffers arguments_of(const Agent& agent) {
    const DebuggerState state = agent.state();
    const uint64_t pc = current_user_frame(agent).value_or(gdb::Frame{}).pc;
    NamedBuffers buffers;
    uint64_t index = 0;
    for (const Parameter& parameter :
         agent.kernel(state.program, state.kernel).kernel->parameters) {
        const std::string name = parameter.name.empty() ? std::to_string(index) : parameter.name;
        const auto extent =
            gdb::read<MemoryExtent>(state.buffers + (index++ * sizeof(MemoryExtent)));
        if (parameter.kind == ParameterKind::image && extent.address != 0) {
            const auto image = gdb::read<ImageRecord>(extent.address);
            buffers.push_back(
                {{name, image.pixels, Elements::of_image(image.shape, image.pixels.size), false,
                  image.shape},
                 image.handle});
        } else if (parameter.kind == ParameterKind::buffer ||
                   parameter.kind == ParameterKind::local) {
            buffers.push_back({{name, extent, elements_of_parameter(parameter, pc),
                                parameter.kind == ParameterKind::local}});
        }
    }
    return buffers;
}

/// Returns the device's copy of each variable that OpenMP has mapped.
NamedBuffers mapped_in(const Regions& regions) {
    NamedBuffers buffers;
    for (const MappingRecord& mapping : regions.mappings()) {
        const std::optional<gdb::Type> type = element_of(mapping);
        buffers.push_back({{without_section(mapping.name.text()),
                            {mapping.device, mapping.size},
                            type ? Elements{type->name.substr(0, type->name.find(" [")),
                                            type->element->bytes, type->element}
                                 : Elements()}});
    }
    return buffers;
}

NamedBuffers named_buffers(const Agent& agent, const Regions& regions) {
    if (agent.work_item()) {
        return arguments_of(agent);
    }
    if (regions.are_used()) {
        return mapped_in(regions);
    }
    if (!agent.is_live()) {
        throw Error("The program is not stopped in a kernel, and has no memory on a device.");
    }
    NamedBuffers buffers;
    for (Buffer& buffer : buffers_of_latest_launch(agent)) {
        buffers.push_back({std::move(buffer)});
    }
    return buffers;
}

NamedBuffers::const_iterator buffer_holding(const NamedBuffers& buffers, uint64_t address) {
    return std::ranges::find_if(buffers, [&](const NamedBuffer& buffer) {
        return !buffer.fetch &&
               (buffer.image ? buffer.image_handle == address
                             : address - buffer.extent.address < buffer.extent.size);
    });
}

/// An accessor stands for its whole buffer, also if it reaches only a part.
Buffer buffer_of_accessor(const NamedBuffers& buffers, const std::string& name,
                          const Accessed& accessed) {
    const uint64_t skipped = accessed.address_of(accessed.offset) - accessed.first;
    Accessed whole = accessed;
    whole.range = accessed.memory_range;
    const auto argument = buffer_holding(buffers, accessed.first);
    Buffer buffer{name,
                  {accessed.first - skipped, whole.count() * accessed.element.size()},
                  elements_of_type(accessed.element),
                  argument != buffers.end() && argument->local};
    buffer.row = whole.range.size() > 1 ? whole.range.back() : 0;
    return buffer;
}

/// The value may be a pointer into one of the buffers, an image, an accessor or an array.
std::optional<Buffer> buffer_in_reach(const NamedBuffers& buffers, const std::string& name,
                                      const gdb::Value& value) {
    const gdb::ValueType type = value.type();
    if (type.kind() == gdb::ValueType::Kind::array && value.address()) {
        return Buffer{name, {*value.address(), type.size()}, elements_of_type(type.target())};
    }
    if (const std::optional<Accessed> accessed = Accessed::of(value)) {
        return buffer_of_accessor(buffers, name, *accessed);
    }
    const auto whole = type.kind() == gdb::ValueType::Kind::pointer
                           ? buffer_holding(buffers, value.integer())
                           : buffers.end();
    if (whole == buffers.end()) {
        return std::nullopt;
    }
    Buffer buffer = *whole;
    buffer.name = name;
    const bool is_argument = whole->name == name && whole->extent.address == value.integer();
    if (!buffer.image && (!is_argument || !whole->elements.number)) {
        buffer.extent = {value.integer(),
                         whole->extent.address + whole->extent.size - value.integer()};
        const Elements own = elements_of_type(type.target());
        buffer.elements = is_argument && !own.number ? whole->elements : own;
    }
    return buffer;
}

Buffer find_buffer(const Agent& agent, const Regions& regions, const std::string& name) {
    const NamedBuffers buffers = named_buffers(agent, regions);
    const auto named = std::ranges::find(buffers, name, &Buffer::name);
    const std::optional<gdb::Value> value = gdb::Value::named(name);
    // The name of an array that OpenMP has mapped means the device's copy. Otherwise a variable
    // comes first, since in a function that the kernel calls it may point to another buffer.
    const bool is_mapped = named != buffers.end() && !agent.work_item() && regions.are_used() &&
                           value && value->type().kind() != gdb::ValueType::Kind::pointer;
    try {
        if (value && !is_mapped) {
            if (auto buffer = buffer_in_reach(buffers, name, *value)) {
                return *buffer;
            }
        }
    } catch (const Error&) {
        // The variable may have been optimised out.
        if (named == buffers.end()) {
            throw;
        }
    }
    if (value && (named == buffers.end() || named->fetch)) {
        if (auto buffer = find_host_buffer(agent, name, *value)) {
            return *buffer;
        }
    }
    if (named != buffers.end()) {
        return *named;
    }
    Strings names;
    std::ranges::transform(buffers, std::back_inserter(names), &Buffer::name);
    throw Error(
        fmt::format("\"{}\" is no buffer or array here. The {} buffers are: {}.", name,
                    agent.work_item() || regions.are_used() ? "kernel's" : "latest launch's",
                    names.empty() ? "none" : join(names, ", ")));
}

void show_buffer(const Agent& agent, const Regions& regions, const std::string& text) {
    const BufferRequest request(text);
    Buffer buffer = find_buffer(agent, regions, request.name);
    if (!request.type.empty()) {
        const std::optional<Elements> plain = Elements::named(request.type);
        const auto type = plain ? std::nullopt : gdb::ValueType::named(request.type);
        if (!plain && !type) {
            throw Error("There is no type \"" + request.type +
                        "\". Try one such as float or uchar4.");
        }
        buffer.elements = plain ? *plain : elements_of_type(*type);
        buffer.image.reset();
        buffer.row = 0;
    }
    show_contents(buffer, request, agent.work_item().value_or(WorkItem{}).global_size);
}

void list_buffers(const Agent& agent, const Regions& regions) {
    std::string text;
    for (const Buffer& buffer : named_buffers(agent, regions)) {
        text += fmt::format("{:16} {}\n", buffer.name, buffer.describe());
    }
    if (agent.work_item()) {
        gdb::print(text.empty() ? "This kernel takes no buffers.\n" : text);
    } else {
        gdb::print(text.empty() ? "The program is not stopped in a kernel, and no buffer of its "
                                  "latest launch is left.\n"
                                : "The latest launch was given these:\n" + text);
    }
}

} // namespace

void add_buffer_commands(const Agent& agent, const Regions& regions) {
    gdb::add_command(
        {.name = "offload buffer",
         .help =
             "Show a buffer's or image's size, type, range, NaNs, infinities and contents.\n" +
             std::string(BufferRequest::usage) +
             "\nIn a kernel, NAME is an argument, a pointer into one, an accessor or an array.\n"
             "In the host's code, it is a cl_mem, a sycl::buffer, a pointer to SVM or USM, or\n"
             "a parameter of the latest launch. TYPE is one such as float or uchar4.\n"
             "A .png file is a heat map or an image's picture, and a .npy file is for NumPy.\n"
             "N is the length of a row.",
         .completes = gdb::Completion::expression},
        [&](const std::string& text) { show_buffer(agent, regions, text); });
    gdb::add_command(
        {"info offload buffers",
         "List the buffers and images of the launch that is stopped, or of the latest."},
        [&](const std::string&) { list_buffers(agent, regions); });
}

} // namespace offload::plugin
