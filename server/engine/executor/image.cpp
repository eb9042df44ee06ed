#include "server/engine/executor/image.h"

#include <algorithm>
#include <cmath>

namespace offload::engine {

namespace {

std::byte* pixel_at(const Image& image, const Image::Position& position) {
    int64_t index = 0;
    if (image.layers > 0) {
        index = std::clamp<int64_t>(position[image.dimensions], 0, image.layers - 1);
    }
    for (size_t axis = image.dimensions; axis-- > 0;) {
        if (position[axis] < 0 || position[axis] >= image.size[axis]) {
            return nullptr;
        }
        index = (index * image.size[axis]) + position[axis];
    }
    return image.data + (static_cast<size_t>(index) * image.format.bytes());
}

int32_t whole(float value) {
    return std::isnan(value) ? 0 : static_cast<int32_t>(std::clamp(value, -1e9F, 1e9F));
}

/// The two pixels that a coordinate lies between along one axis.
struct Neighbours {
    std::array<int32_t, 2> positions{};
    float weight = 0; ///< Of the second.
};

Neighbours locate(uint32_t bits, float coordinate, int32_t size) {
    const uint32_t addressing = bits & sampler::addressing;
    if (addressing == sampler::repeat) {
        coordinate -= std::floor(coordinate);
    } else if (addressing == sampler::mirrored_repeat) {
        coordinate = std::fabs(coordinate - (2 * std::nearbyint(coordinate / 2)));
    }
    if ((bits & sampler::normalised) != 0) {
        coordinate *= static_cast<float>(size);
    }
    const bool linear = (bits & sampler::linear) != 0;
    coordinate -= linear ? 0.5F : 0;
    const int32_t first = whole(std::floor(coordinate));
    Neighbours neighbours{{first, first + 1}, linear ? coordinate - std::floor(coordinate) : 0};
    if (addressing == sampler::repeat) {
        for (int32_t& position : neighbours.positions) {
            position = (position + size) % size;
        }
    }
    return neighbours;
}

} // namespace

size_t Image::bytes() const {
    return static_cast<size_t>(size[0] * size[1] * size[2] * std::max<int64_t>(layers, 1)) *
           format.bytes();
}

Colour Image::read(uint32_t bits, const Position& position) const {
    Position inside = position;
    if ((bits & sampler::addressing) != sampler::clamp) {
        for (size_t axis = 0; axis < dimensions; ++axis) {
            inside[axis] = std::clamp(position[axis], 0, static_cast<int32_t>(size[axis] - 1));
        }
    }
    const std::byte* pixel = pixel_at(*this, inside);
    return pixel != nullptr ? format.load(pixel) : format.border();
}

Colour Image::read(uint32_t bits, const Point& point) const {
    std::array<Neighbours, 3> around{};
    Position position{};
    for (size_t axis = 0; axis < dimensions; ++axis) {
        around[axis] = locate(bits, point[axis], static_cast<int32_t>(size[axis]));
        position[axis] = around[axis].positions[0];
    }
    position[dimensions] = whole(std::nearbyint(point[dimensions]));
    if ((bits & sampler::linear) == 0 || format.holds_integers()) {
        return read(bits, position);
    }
    Colour blend{};
    for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
        double weight = 1;
        for (size_t axis = 0; axis < dimensions; ++axis) {
            const unsigned side = (corner >> axis) & 1U;
            position[axis] = around[axis].positions[side];
            weight *= side == 1 ? around[axis].weight : 1 - around[axis].weight;
        }
        std::ranges::transform(blend, read(bits, position), blend.begin(),
                               [&](double sum, double value) { return sum + (weight * value); });
    }
    return blend;
}

void Image::write(const Position& position, const Colour& colour) const {
    if (std::byte* pixel = pixel_at(*this, position)) {
        format.store(pixel, colour);
    }
}

void Image::read_bytes(int64_t x, int64_t y, std::span<std::byte> bytes) const {
    const int64_t row = size[0] * static_cast<int64_t>(format.bytes());
    const std::byte* start = data + (std::clamp<int64_t>(y, 0, size[1] - 1) * row);
    for (std::byte& byte : bytes) {
        const int64_t word = std::clamp<int64_t>(x >> 2, 0, (row - 1) / 4);
        byte = start[std::min((4 * word) + (x++ & 3), row - 1)];
    }
}

void Image::write_bytes(int64_t x, int64_t y, std::span<const std::byte> bytes) const {
    const int64_t row = size[0] * static_cast<int64_t>(format.bytes());
    for (const std::byte byte : bytes) {
        if (x >= 0 && x < row && y >= 0 && y < size[1]) {
            data[(y * row) + x] = byte;
        }
        ++x;
    }
}

} // namespace offload::engine
