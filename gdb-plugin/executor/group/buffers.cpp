#include "gdb-plugin/executor/group/buffers.h"

#include "gdb-plugin/executor/group/items.h"
#include "gdb-plugin/logic/numbers.h"

#include <algorithm>
#include <fmt/core.h>
#include <fstream>

namespace offload::plugin {

namespace {

constexpr const char* usage =
    "Usage: offload buffer NAME[FIRST:END] [save FILE.png|FILE.npy] [width N]";
constexpr size_t shown_by_default = 16;
constexpr size_t shown_at_most = 4096;

struct Buffer {
    std::string name;
    MemoryExtent extent;
    std::string type;
    uint64_t element_bytes = 1;
    std::optional<Scalar> number; ///< The type of its numbers; none for structs.
    bool local = false;

    [[nodiscard]] std::string describe() const {
        if (extent.address == 0 || extent.size == 0) {
            return extent.address == 0 ? "null" : "a pointer to memory that is no buffer's";
        }
        return fmt::format("{} x {}, {}{}", extent.size / element_bytes, type,
                           count_of(extent.size, "byte"), local ? ", local" : "");
    }
};

struct Request {
    std::string name;
    std::optional<std::pair<uint64_t, uint64_t>> slice;
    std::string file;
    uint64_t width = 0;
};

std::vector<Buffer> arguments_of(const Agent& agent) {
    if (!agent.work_item()) {
        throw Error("The program is not stopped in a kernel, and a buffer's contents are on the "
                    "device until it is.");
    }
    const DebuggerState state = agent.state();
    const uint64_t pc = current_user_frame(agent).value_or(gdb::Frame{}).pc;
    std::vector<Buffer> buffers;
    uint64_t index = 0;
    for (const Parameter& parameter :
         agent.kernel(state.program, state.kernel).kernel->parameters) {
        const auto extent =
            gdb::read<MemoryExtent>(state.buffers + (index++ * sizeof(MemoryExtent)));
        if (parameter.kind != ParameterKind::buffer && parameter.kind != ParameterKind::local) {
            continue;
        }
        const std::optional<gdb::Type> type = gdb::find_type(parameter.element_type, pc);
        buffers.push_back({parameter.name.empty() ? std::to_string(index - 1) : parameter.name,
                           extent, parameter.element_bytes != 0 ? parameter.element_type : "byte",
                           std::max<uint64_t>(parameter.element_bytes, 1),
                           type ? type->element : std::nullopt,
                           parameter.kind == ParameterKind::local});
    }
    return buffers;
}

/// Returns the device's copy of each variable that OpenMP has mapped.
std::vector<Buffer> mapped_in(const Regions& regions) {
    std::vector<Buffer> buffers;
    for (const MappingRecord& mapping : regions.mappings()) {
        const std::optional<gdb::Type> type = element_of(mapping);
        buffers.push_back({without_section(mapping.name.text()),
                           {mapping.device, mapping.size},
                           type ? type->name.substr(0, type->name.find(" [")) : "byte",
                           type ? type->element->bytes : 1U,
                           type ? type->element : std::nullopt});
    }
    return buffers;
}

/// `name` may be one of the kernel's arguments, a pointer into one, or an array.
Buffer find_buffer(const std::vector<Buffer>& arguments, const std::string& name) {
    const std::optional<gdb::Inspected> value = gdb::inspect(name);
    const auto named = std::ranges::find(arguments, name, &Buffer::name);
    const auto pointed_to = std::ranges::find_if(arguments, [&](const Buffer& buffer) {
        return value && value->type.is_pointer &&
               value->bits - buffer.extent.address < buffer.extent.size;
    });
    // In a function that the kernel calls, an argument's name may belong to a pointer to another
    // buffer.
    if (named != arguments.end() &&
        (pointed_to == arguments.end() || named->extent.address == value->bits)) {
        return *named;
    }
    const std::optional<gdb::Inspected> first = gdb::inspect("(" + name + ")[0]");
    if (first && pointed_to != arguments.end()) {
        const MemoryExtent& whole = pointed_to->extent;
        return {name,
                {value->bits, whole.address + whole.size - value->bits},
                first->type.name,
                first->type.size,
                first->type.element,
                pointed_to->local};
    }
    if (first && value && value->address && !value->type.is_pointer &&
        value->type.name.ends_with(']')) {
        return {name,
                {*value->address, value->type.size},
                first->type.name,
                first->type.size,
                first->type.element};
    }
    Strings names;
    std::ranges::transform(arguments, std::back_inserter(names), &Buffer::name);
    throw Error(fmt::format("\"{}\" is no buffer or array here. The kernel's buffers are: {}.",
                            name, names.empty() ? "none" : join(names, ", ")));
}

Request parse(const std::string& text) {
    Request request;
    const Strings words = split_quoted(text);
    for (auto word = words.begin(); word != words.end(); ++word) {
        const size_t open = word->rfind('[');
        if (word->ends_with(".png") || word->ends_with(".npy")) {
            request.file = *word;
        } else if (word != words.begin() && *word == "width" && word + 1 != words.end() &&
                   parse_number(word[1])) {
            request.width = *parse_number(*++word);
        } else if (word == words.begin() && open != std::string::npos &&
                   contains(word->substr(open), ":") && word->ends_with(']')) {
            const size_t colon = word->find(':', open);
            const std::string first = word->substr(open + 1, colon - open - 1);
            const std::string end = word->substr(colon + 1, word->size() - colon - 2);
            if ((!first.empty() && !parse_number(first)) || (!end.empty() && !parse_number(end))) {
                throw Error(usage);
            }
            request.name = word->substr(0, open);
            request.slice = {parse_number(first).value_or(0),
                             parse_number(end).value_or(UINT64_MAX)};
        } else if (word == words.begin()) {
            request.name = *word;
        } else if (*word != "save" || word + 1 == words.end()) {
            throw Error(usage);
        }
    }
    return request.name.empty() ? throw Error(usage) : request;
}

void save(const Numbers& numbers, const std::string& file, uint64_t width) {
    const std::string bytes = file.ends_with(".png") ? numbers.png(width) : numbers.npy(width);
    std::ofstream stream(file, std::ios::binary);
    if (!stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
        throw_errno("Cannot write " + file);
    }
    gdb::print("Saved " + file + ".\n");
}

void show_buffer(const Agent& agent, const Regions& regions, const std::string& text) {
    const Request request = parse(text);
    const Buffer buffer = find_buffer(
        regions.are_used() && !agent.work_item() ? mapped_in(regions) : arguments_of(agent),
        request.name);
    const uint64_t count = buffer.extent.size / buffer.element_bytes;
    const uint64_t first = request.slice ? request.slice->first : 0;
    const uint64_t end = std::min(request.slice ? request.slice->second : count, count);
    if (first >= end) {
        throw Error(
            fmt::format("There is nothing to show: {} is {}.", buffer.name, buffer.describe()));
    }
    const Scalar type = buffer.number.value_or(Scalar{Scalar::Kind::unsigned_integer, 1});
    const Numbers numbers(gdb::read_memory(buffer.extent.address + (first * buffer.element_bytes),
                                           (end - first) * buffer.element_bytes),
                          type);
    const Numbers::Statistics found = numbers.statistics();
    std::string report = fmt::format(
        "{}: {}\n  {}{}", buffer.name, buffer.describe(), buffer.number ? "" : "as bytes, ",
        found.finite == 0
            ? "no finite value"
            : fmt::format("min {}, max {}", numbers.text(found.least), numbers.text(found.most)));
    if (type.kind == Scalar::Kind::floating) {
        report += fmt::format(", {} NaN, {} Inf", found.nans, found.infinities);
    }
    const uint64_t lanes = buffer.element_bytes / type.bytes;
    const uint64_t shown =
        std::min<uint64_t>(numbers.size(), request.slice ? shown_at_most : shown_by_default);
    const uint64_t per_line = std::max<uint64_t>(8 / lanes, 1) * lanes;
    for (uint64_t index = 0; index < shown; ++index) {
        report +=
            (index % per_line == 0 ? fmt::format("\n  [{}] ", first + (index / lanes)) : ", ") +
            numbers.text(numbers.at(index));
    }
    gdb::print(report + (shown < numbers.size() ? ", ...\n" : "\n"));
    if (!request.file.empty()) {
        // If there is one element for each work-item of a 2-D launch, the rows are as wide as the
        // launch.
        const Triple size = agent.work_item().value_or(WorkItem{}).global_size;
        const bool like_launch =
            size[1] * size[2] > 1 && end - first == size[0] * size[1] * size[2];
        const uint64_t natural = like_launch
                                     ? size[0] * lanes
                                     : (lanes > 1 && request.file.ends_with(".npy") ? lanes : 0);
        save(numbers, request.file, request.width != 0 ? request.width * lanes : natural);
    }
}

} // namespace

void add_buffer_commands(const Agent& agent, const Regions& regions) {
    gdb::add_command(
        {.name = "offload buffer",
         .help =
             "Show a buffer's size, type, range, NaNs, infinities and contents.\n" +
             std::string(usage) +
             "\nNAME is one of the kernel's arguments, a pointer into one, or an array.\n"
             "A .png file is a heat map, and a .npy file is for NumPy. N is the length of a row.",
         .completes = gdb::Completion::expression},
        [&](const std::string& text) { show_buffer(agent, regions, text); });
    gdb::add_command({"info offload buffers", "List the buffers of the launch that is stopped."},
                     [&agent](const std::string&) {
                         std::string text;
                         for (const Buffer& buffer : arguments_of(agent)) {
                             text += fmt::format("{:16} {}\n", buffer.name, buffer.describe());
                         }
                         gdb::print(text.empty() ? "This kernel takes no buffers.\n" : text);
                     });
}

} // namespace offload::plugin
