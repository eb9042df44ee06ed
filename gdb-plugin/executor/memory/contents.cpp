#include "gdb-plugin/executor/memory/contents.h"

#include "gdb-plugin/logic/numbers.h"

#include <algorithm>
#include <fmt/core.h>
#include <fstream>

namespace offload::plugin {

namespace {

constexpr size_t shown_by_default = 16;
constexpr size_t shown_at_most = 4096;

/// The elements that were asked for.
struct Excerpt {
    const Buffer& buffer;
    uint64_t first = 0;
    uint64_t count = 0;
    uint64_t lanes = 1; ///< The numbers in each element.
    Numbers numbers;
};

std::string summary_of(const Excerpt& excerpt) {
    const Numbers& numbers = excerpt.numbers;
    const std::optional<Scalar>& type = excerpt.buffer.elements.number;
    const Numbers::Statistics found = numbers.statistics();
    std::string text = type ? "" : "as bytes, ";
    text += found.finite == 0 ? "no finite value"
                              : fmt::format("min {}, max {}", numbers.text(found.least),
                                            numbers.text(found.most));
    if (type && type->kind == Scalar::Kind::floating) {
        text += fmt::format(", {} NaN, {} Inf", found.nans, found.infinities);
    }
    return text;
}

std::string list_numbers(const Excerpt& excerpt, uint64_t most) {
    const Numbers& numbers = excerpt.numbers;
    const uint64_t shown = std::min<uint64_t>(numbers.size(), most);
    const uint64_t per_line = std::max<uint64_t>(8 / excerpt.lanes, 1) * excerpt.lanes;
    std::string text;
    for (uint64_t index = 0; index < shown; ++index) {
        text += (index % per_line == 0
                     ? fmt::format("\n  [{}] ", excerpt.first + (index / excerpt.lanes))
                     : ", ") +
                numbers.text(numbers.at(index));
    }
    return text + (shown < numbers.size() ? ", ..." : "");
}

/// Each line starts with the coordinates of its first pixel, and stays within one row.
std::string list_pixels(const Excerpt& excerpt, uint64_t most) {
    const std::vector<uint64_t> lengths = image_lengths(*excerpt.buffer.image);
    const uint64_t shown = std::min(excerpt.count, most);
    std::string text;
    for (uint64_t index = 0; index < shown; ++index) {
        Strings position;
        uint64_t rest = excerpt.first + index;
        const bool starts_line = index == 0 || rest % lengths[0] % (excerpt.lanes > 1 ? 4 : 8) == 0;
        for (const uint64_t length : lengths) {
            position.push_back(std::to_string(rest % length));
            rest /= length;
        }
        Strings channels;
        for (uint64_t lane = 0; lane < excerpt.lanes; ++lane) {
            channels.push_back(
                excerpt.numbers.text(excerpt.numbers.at((index * excerpt.lanes) + lane)));
        }
        text += starts_line ? "\n  (" + join(position, ",") + ") " : ", ";
        text += excerpt.lanes > 1 ? "{" + join(channels, ", ") + "}" : channels[0];
    }
    return text + (shown < excerpt.count ? ", ..." : "");
}

std::string file_for(const Excerpt& excerpt, const BufferRequest& request, const Size3& launch) {
    const Buffer& buffer = excerpt.buffer;
    const bool is_picture = request.file.ends_with(".png");
    // If there is one element for each work-item of a 2-D launch, the rows are as wide as the
    // launch.
    const bool like_launch = launch[1] * launch[2] > 1 && excerpt.count == volume(launch);
    uint64_t width = request.width != 0 ? request.width : buffer.row;
    if (width == 0 && (buffer.image || like_launch)) {
        width = buffer.image ? buffer.image->size[0] : launch[0];
    }
    if (is_picture) {
        const std::string& channels = buffer.elements.channels;
        return contains(channels, "b")
                   ? excerpt.numbers.png_in_colour(std::min(width, excerpt.count), channels)
                   : excerpt.numbers.png(width * excerpt.lanes);
    }
    if (buffer.image && !request.slice && request.width == 0) {
        std::vector<uint64_t> shape = image_lengths(*buffer.image);
        std::ranges::reverse(shape);
        shape.push_back(excerpt.lanes);
        return excerpt.numbers.npy(shape);
    }
    return excerpt.numbers.npy(width == 0 && excerpt.lanes > 1 ? excerpt.lanes
                                                               : width * excerpt.lanes);
}

} // namespace

BufferRequest::BufferRequest(const std::string& text) {
    const Strings words = split_quoted(text);
    for (auto word = words.begin(); word != words.end(); ++word) {
        const size_t open = word->rfind('[');
        if (word->ends_with(".png") || word->ends_with(".npy")) {
            file = *word;
        } else if (word != words.begin() && *word == "width" && word + 1 != words.end() &&
                   parse_number(word[1])) {
            width = *parse_number(*++word);
        } else if (word != words.begin() && *word == "as" && word + 1 != words.end()) {
            type = *++word;
        } else if (word == words.begin() && open != std::string::npos &&
                   contains(word->substr(open), ":") && word->ends_with(']')) {
            const size_t colon = word->find(':', open);
            const std::string first = word->substr(open + 1, colon - open - 1);
            const std::string end = word->substr(colon + 1, word->size() - colon - 2);
            if ((!first.empty() && !parse_number(first)) || (!end.empty() && !parse_number(end))) {
                throw Error(usage);
            }
            name = word->substr(0, open);
            slice = {parse_number(first).value_or(0), parse_number(end).value_or(UINT64_MAX)};
        } else if (word == words.begin()) {
            name = *word;
        } else if (*word != "save" || word + 1 == words.end()) {
            throw Error(usage);
        }
    }
    if (name.empty()) {
        throw Error(usage);
    }
}

void show_contents(const Buffer& buffer, const BufferRequest& request, const Size3& launch) {
    const Elements& elements = buffer.elements;
    const uint64_t count = buffer.extent.size / elements.bytes;
    const uint64_t first = request.slice ? request.slice->first : 0;
    const uint64_t end = std::min(request.slice ? request.slice->second : count, count);
    if (first >= end) {
        throw Error(
            fmt::format("There is nothing to show: {} is {}.", buffer.name, buffer.describe()));
    }
    const Scalar type = elements.number.value_or(Scalar{Scalar::Kind::unsigned_integer, 1});
    std::string bytes = buffer.read(first * elements.bytes, (end - first) * elements.bytes);
    const Excerpt excerpt{buffer, first, end - first, elements.bytes / type.bytes,
                          elements.is_bfloat16 ? Numbers::of_bfloat16(bytes)
                                               : Numbers(std::move(bytes), type)};
    const uint64_t most = request.slice ? shown_at_most : shown_by_default;
    gdb::print(
        fmt::format("{}: {}\n  {}{}\n", buffer.name, buffer.describe(), summary_of(excerpt),
                    buffer.image ? list_pixels(excerpt, most) : list_numbers(excerpt, most)));
    if (buffer.may_be_in_use) {
        gdb::print("This is the device's copy. Commands that the program has not waited for may "
                   "not have run yet.\n");
    }
    if (!request.file.empty()) {
        const std::string contents = file_for(excerpt, request, launch);
        std::ofstream stream(request.file, std::ios::binary);
        if (!stream.write(contents.data(), static_cast<std::streamsize>(contents.size())).flush()) {
            throw_errno("Cannot write " + request.file);
        }
        gdb::print("Saved " + request.file + ".\n");
    }
}

} // namespace offload::plugin
