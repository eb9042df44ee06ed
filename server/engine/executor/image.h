#pragma once

#include "server/contracts/launch.h"
#include "server/engine/executor/pixel.h"

#include <span>

namespace offload::engine {

/// A sampler's bits, as OpenCL C defines them.
namespace sampler {
constexpr uint32_t normalised = 0x1;
constexpr uint32_t addressing = 0xe;
constexpr uint32_t clamp_to_edge = 0x2;
constexpr uint32_t clamp = 0x4;
constexpr uint32_t repeat = 0x6;
constexpr uint32_t mirrored_repeat = 0x8;
constexpr uint32_t nearest = 0x10;
constexpr uint32_t linear = 0x20;
} // namespace sampler

/// Tightly packed pixels. In an array, the coordinate after the last dimension is the layer.
struct Image {
    using Position = std::array<int32_t, 4>;
    using Point = std::array<float, 4>;

    PixelFormat format;
    size_t dimensions = 2;
    std::array<int64_t, 3> size{1, 1, 1};
    int64_t layers = 0; ///< 0 if it is no array.
    std::byte* data = nullptr;

    /// Throws Error for a pixel format that is not known.
    static Image of(const ImageShape& shape, std::byte* data) {
        return {{shape.channel_order, shape.channel_type},
                shape.dimensions,
                shape.size,
                shape.layers,
                data};
    }
    [[nodiscard]] size_t bytes() const;
    [[nodiscard]] Colour read(uint32_t sampler, const Position& position) const;
    [[nodiscard]] Colour read(uint32_t sampler, const Point& point) const;
    /// A write outside the image is dropped.
    void write(const Position& position, const Colour& colour) const;
    /// These move raw bytes of a row, from its byte `x` on. A read outside the image repeats the
    /// four bytes at the edge, and a write there is dropped.
    void read_bytes(int64_t x, int64_t y, std::span<std::byte> bytes) const;
    void write_bytes(int64_t x, int64_t y, std::span<const std::byte> bytes) const;
};

} // namespace offload::engine
