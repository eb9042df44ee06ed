#include "server/engine/executor/arguments.h"

#include <cstring>

namespace offload::engine {

Arguments::Arguments(const Run& run) {
    using Kind = Argument::Kind;
    const auto local_lines_for = [](const Argument& argument) {
        return lines_for(argument.kind == Kind::local_memory ? argument.size : 0);
    };
    size_t value_lines = 0;
    size_t local_lines = 0;
    for (const Argument& argument : run.launch.arguments) {
        value_lines += lines_for(argument.bytes.size());
        local_lines += local_lines_for(argument);
    }
    values_.resize(value_lines);
    local_.resize(local_lines);

    Line* value = values_.data();
    Line* local = local_.data();
    for (const Argument& argument : run.launch.arguments) {
        const std::string bytes =
            argument.kind == Kind::value
                ? argument.bytes
                : Argument::of(argument.kind == Kind::block ? address_in_block(run, argument)
                                                            : local)
                      .bytes;
        std::memcpy(static_cast<void*>(value), bytes.data(), bytes.size());
        pointers_.push_back(value);
        MemoryExtent& extent = extents_.emplace_back(0, argument.size);
        std::memcpy(&extent.address, bytes.data(), std::min(bytes.size(), sizeof extent.address));
        if (argument.kind == Kind::block && run.launch.blocks[argument.block].image) {
            const MemoryExtent pixels{reinterpret_cast<uintptr_t>(run.contents[argument.block]),
                                      images_.back().bytes()};
            image_records_.push_back(
                {extent.address, pixels, *run.launch.blocks[argument.block].image});
            extent.address = reinterpret_cast<uintptr_t>(&image_records_.back());
        }
        value += lines_for(argument.bytes.size());
        local += local_lines_for(argument);
    }
}

const void* Arguments::address_in_block(const Run& run, const Argument& argument) {
    const std::optional<ImageShape>& shape = run.launch.blocks[argument.block].image;
    std::byte* data = run.contents[argument.block];
    if (shape) {
        return &images_.emplace_back(Image::of(*shape, data));
    }
    return data + argument.offset;
}

} // namespace offload::engine
