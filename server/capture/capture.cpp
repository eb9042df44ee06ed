#include "server/capture/capture.h"

#include "server/base/hash.h"
#include "server/base/span.h"
#include "server/contracts/locations.h"
#include "server/contracts/messages.h"

#include <algorithm>

namespace offload::capture {

namespace {

// No device comes near these. They keep sums and products from wrapping round.
constexpr uint64_t max_group_items = uint64_t{1} << 16;
constexpr uint64_t max_launch_items = uint64_t{1} << 56;
constexpr uint64_t max_local_bytes = uint64_t{1} << 30;
constexpr uint64_t max_address = uint64_t{1} << 56;
constexpr uint64_t page_bytes = 4096;

void require(bool holds, const char* otherwise) {
    if (!holds) {
        throw Damage(otherwise);
    }
}

/// Whether each factor is at least 1, and their product at most `limit`.
template <typename Factors> bool multiply_within(const Factors& factors, uint64_t limit) {
    for (const auto factor : factors) {
        if (factor < 1 || std::cmp_greater(factor, limit)) {
            return false;
        }
        limit /= factor;
    }
    return true;
}

void validate_range(const Range& range) {
    require(range.dimensions >= 1 && range.dimensions <= 3 &&
                multiply_within(range.global, max_launch_items) &&
                multiply_within(range.local, max_group_items) &&
                range.sub_group_size <= max_group_items,
            "its range is impossible");
}

void validate_blocks(const std::vector<CapturedBlock>& blocks) {
    std::vector<Span> allocations;
    uint64_t total = 0;
    for (const CapturedBlock& captured : blocks) {
        const Block& block = captured.block;
        require(block.size <= max_address - total && block.address < max_address - block.size &&
                    captured.page_offset < page_bytes,
                "a block is too large");
        total += block.size;
        require((block.address != 0) == captured.allocation.has_value() &&
                    (!captured.allocation ||
                     (captured.allocation->kind >= MemoryObject::Kind::device &&
                      captured.allocation->size == block.size && block.address >= page_bytes)),
                "an allocation does not fit its block");
        if (block.address != 0) {
            allocations.push_back({block.address, block.address + block.size});
        }
        if (const std::optional<ImageShape>& image = block.image) {
            const std::array sizes{image->size[0], image->size[1], image->size[2],
                                   image->layers == 0 ? 1 : image->layers};
            require(block.address == 0 && image->dimensions >= 1 && image->dimensions <= 3 &&
                        multiply_within(sizes, block.size) && std::ranges::max(sizes) <= INT32_MAX,
                    "an image does not fit its block");
        }
    }
    std::ranges::sort(allocations, {}, &Span::begin);
    require(std::ranges::adjacent_find(allocations,
                                       [](const Span& first, const Span& second) {
                                           return first.end > second.begin;
                                       }) == allocations.end(),
            "two allocations overlap");
}

void validate_arguments(const Capture& capture) {
    uint64_t local = 0;
    for (const auto& [name, argument, buffer, is_variable] : capture.arguments) {
        const bool in_block = argument.kind == Argument::Kind::block;
        if (in_block) {
            require(argument.block < capture.blocks.size(), "an argument has no block");
            const Block& block = capture.blocks[argument.block].block;
            require(argument.offset <= block.size && argument.size <= block.size - argument.offset,
                    "an argument lies outside its block");
            require(!buffer || (buffer->size == argument.size && block.address == 0),
                    "a buffer does not fit its argument");
        } else if (argument.kind == Argument::Kind::local_memory) {
            require(argument.size <= max_local_bytes - local, "its local memory is too large");
            local += argument.size;
        }
        require(!buffer || (buffer->kind < MemoryObject::Kind::device &&
                            (in_block || buffer->defect == MemoryObject::Defect::freed ||
                             buffer->defect == MemoryObject::Defect::foreign)),
                "a buffer has no memory");
    }
}

void validate_recipe(const Recipe& recipe) {
    require(!recipe.units.empty() && recipe.carried, "it has no kernels");
    const auto is_path = [](const std::string& path) {
        return path.starts_with('/') && path.find('\0') == std::string::npos &&
               Path(path).lexically_normal().native() == path && Path(path).has_filename();
    };
    require(std::ranges::all_of(recipe.carried->texts,
                                [&](const auto& file) { return is_path(file.first); }),
            "a file in it has an impossible name");
}

} // namespace

Recipe kept_recipe(const Path& run_directory, const Path& module) {
    const auto bytes = try_read_file(run_directory / run_file::programs / module.filename());
    if (!bytes) {
        throw Error("its source could not be kept in " + run_directory.string() +
                    "; make room there, or set TMPDIR");
    }
    return decode<Recipe>(*bytes);
}

Path capture_note_of(const Path& run, const Finding& finding) {
    return run / (capture_prefix + content_hash(finding.identity()));
}

void validate(const Capture& capture) {
    require(capture.launch_number >= 1, "its launch has no number");
    validate_range(capture.range);
    validate_blocks(capture.blocks);
    validate_arguments(capture);
    validate_recipe(capture.recipe);
}

Launch Capture::launch_of(std::shared_ptr<const Recipe> program) const {
    Launch launch{std::move(program), kernel, range};
    std::ranges::transform(blocks, std::back_inserter(launch.blocks), &CapturedBlock::block);
    std::ranges::transform(arguments, std::back_inserter(launch.arguments),
                           &CapturedArgument::argument);
    return launch;
}

void Capture::name_after(const Kernel& compiled) {
    kernel = compiled.name;
    display_name = compiled.display_name;
    for (size_t index = 0; index < arguments.size(); ++index) {
        arguments[index].name = compiled.parameters.at(index).name;
        arguments[index].is_variable = compiled.parameters[index].variable.has_value();
    }
}

void Capture::arrange_for(const Kernel& compiled) {
    const auto declared = static_cast<size_t>(
        std::ranges::find_if(arguments, &CapturedArgument::is_variable) - arguments.begin());
    const std::string kernel_title = "kernel " + printable(display_name);
    if (declared != compiled.declared_parameters()) {
        throw Error(kernel_title + " takes " +
                    count_of(compiled.declared_parameters(), "argument") +
                    ", and the capture has " + std::to_string(declared));
    }
    for (size_t index = declared; index < compiled.parameters.size(); ++index) {
        const std::string& name = compiled.parameters[index].name;
        const auto next = arguments.begin() + static_cast<ptrdiff_t>(index);
        const auto found = std::ranges::find(next, arguments.end(), name, &CapturedArgument::name);
        if (found == arguments.end()) {
            throw Error(kernel_title + " uses the program-scope variable " + printable(name) +
                        ", whose value is not in the capture");
        }
        std::rotate(next, found, found + 1);
    }
    arguments.resize(compiled.parameters.size());
}

uint64_t Capture::bytes() const {
    uint64_t total = 0;
    for (const CapturedBlock& captured : blocks) {
        total += captured.has_contents() ? captured.block.size : 0;
    }
    return total;
}

bool Capture::has_allocations() const {
    return std::ranges::any_of(blocks,
                               [](const CapturedBlock& each) { return each.block.address != 0; });
}

std::string Capture::title() const {
    return "launch " + std::to_string(launch_number) + " of kernel " + printable(display_name);
}

std::string format_size(uint64_t bytes) {
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        return count_of(bytes, "byte");
    }
    size_t unit = 0;
    for (; bytes >= uint64_t{1024} * 1024 && unit + 1 < units.size(); ++unit) {
        bytes /= 1024;
    }
    const uint64_t tenths = ((bytes * 10) + 512) / 1024;
    return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + units.at(unit);
}

} // namespace offload::capture
