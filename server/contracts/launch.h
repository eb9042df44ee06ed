// A launch as plain data, in the terms of no particular API. The contents of its memory are kept
// apart from it, so describing a launch copies no buffer.
#pragma once

#include "server/contracts/debugger_interface.h"
#include "server/contracts/recipe.h"

#include <bit>
#include <memory>

namespace offload {

struct Range {
    uint32_t dimensions = 1;
    Size3 global{1, 1, 1};
    Size3 local{1, 1, 1};
    Size3 offset{};
    uint32_t sub_group_size = 0;    ///< 0 makes the whole group one sub-group.
    bool sub_groups_by_row = false; ///< Each row of the group starts a new sub-group.

    /// How many work-groups there are in each dimension. The last one may be smaller.
    [[nodiscard]] Size3 groups() const {
        const auto along = [&](size_t axis) {
            return (global[axis] + local[axis] - 1) / local[axis];
        };
        return {along(0), along(1), along(2)};
    }
};

inline uint64_t volume(const Size3& size) {
    return size[0] * size[1] * size[2];
}

/// An image's pixels are tightly packed. The channels have the codes that OpenCL C gives them.
struct ImageShape {
    uint32_t channel_order = 0;
    uint32_t channel_type = 0;
    uint32_t dimensions = 2;
    std::array<int64_t, 3> size{1, 1, 1};
    int64_t layers = 0; ///< 0 if the image is not an array.
};

/// A buffer, an image or an allocation. Arguments that overlap lie in one block, so that they alias
/// as they do on the device.
struct Block {
    uint64_t size = 0;
    bool writable = true;
    /// Pointers to an allocation may be stored anywhere, so its contents must be at this address.
    /// It is 0 for a buffer or an image, whose contents may be anywhere.
    uint64_t address = 0;
    std::optional<ImageShape> image;
};

struct Argument {
    enum class Kind : uint8_t { value, local_memory, block };

    Kind kind = Kind::value;
    std::string bytes;   ///< A value's.
    uint32_t block = 0;  ///< An index in the launch's blocks.
    uint64_t offset = 0; ///< In that block.
    uint64_t size = 0;   ///< Of the local memory, or of the block's part from the offset on.

    template <typename Value> static Argument of(const Value& value) {
        const auto bytes = std::bit_cast<std::array<char, sizeof(std::array<Value, 1>)>>(value);
        return {.bytes = std::string(bytes.data(), bytes.size())};
    }
    static Argument local_memory(uint64_t size) {
        return {.kind = Kind::local_memory, .size = size};
    }
    static Argument in_block(uint32_t block, uint64_t offset, uint64_t size) {
        return {.kind = Kind::block, .block = block, .offset = offset, .size = size};
    }
};

/// A new field of this or its parts must be stored in captures too: see
/// server/capture/description.cpp.
struct Launch {
    std::shared_ptr<const Recipe> program;
    std::string kernel; ///< The name that the runtime knows it by.
    Range range;
    std::vector<Block> blocks;
    std::vector<Argument> arguments;
};

} // namespace offload
