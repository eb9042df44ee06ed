#include "server/engine/executor/pixel.h"

#include "server/base/error.h"

#include <CL/cl.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace offload::engine {

namespace {
enum class Kind : uint8_t { unorm, snorm, unsigned_integer, signed_integer, floating };
}

struct PixelFormat::ChannelOrder {
    uint32_t code;
    /// In storage order. L fills red, green and blue; I fills alpha too; x is padding.
    std::string_view channels;
    bool gamma = false;
};

struct PixelFormat::Type {
    uint32_t code;
    Kind kind;
    size_t bytes;                     ///< Of a channel, or of a packed pixel.
    std::array<unsigned, 3> packed{}; ///< The bits of red, green and blue, from the top.
};

namespace {

using ChannelOrder = PixelFormat::ChannelOrder;
using Type = PixelFormat::Type;

constexpr auto orders = std::to_array<ChannelOrder>({{CL_R, "r"},
                                                     {CL_A, "a"},
                                                     {CL_RG, "rg"},
                                                     {CL_RA, "ra"},
                                                     {CL_RGB, "rgb"},
                                                     {CL_RGBx, "rgbx"},
                                                     {CL_RGBA, "rgba"},
                                                     {CL_BGRA, "bgra"},
                                                     {CL_ARGB, "argb"},
                                                     {CL_ABGR, "abgr"},
                                                     {CL_INTENSITY, "I"},
                                                     {CL_LUMINANCE, "L"},
                                                     {CL_DEPTH, "r"},
                                                     {CL_sRGBA, "rgba", true},
                                                     {CL_sBGRA, "bgra", true}});

constexpr auto types = std::to_array<Type>({{CL_UNORM_INT8, Kind::unorm, 1},
                                            {CL_UNORM_INT16, Kind::unorm, 2},
                                            {CL_SNORM_INT8, Kind::snorm, 1},
                                            {CL_SNORM_INT16, Kind::snorm, 2},
                                            {CL_UNSIGNED_INT8, Kind::unsigned_integer, 1},
                                            {CL_UNSIGNED_INT16, Kind::unsigned_integer, 2},
                                            {CL_UNSIGNED_INT32, Kind::unsigned_integer, 4},
                                            {CL_SIGNED_INT8, Kind::signed_integer, 1},
                                            {CL_SIGNED_INT16, Kind::signed_integer, 2},
                                            {CL_SIGNED_INT32, Kind::signed_integer, 4},
                                            {CL_HALF_FLOAT, Kind::floating, 2},
                                            {CL_FLOAT, Kind::floating, 4},
                                            {CL_UNORM_SHORT_565, Kind::unorm, 2, {5, 6, 5}},
                                            {CL_UNORM_SHORT_555, Kind::unorm, 2, {5, 5, 5}},
                                            {CL_UNORM_INT_101010, Kind::unorm, 4, {10, 10, 10}}});

template <typename Table> auto look_up(const Table& table, uint32_t code) {
    const auto* found = std::ranges::find(table, code, &Table::value_type::code);
    if (found == table.end()) {
        throw Error("the executor does not know its image format " + std::to_string(code));
    }
    return found;
}

bool has_sign(Kind kind) {
    return kind == Kind::snorm || kind == Kind::signed_integer;
}

double largest(Kind kind, unsigned bits) {
    return std::ldexp(1, static_cast<int>(has_sign(kind) ? bits - 1 : bits)) - 1;
}

double decode(Kind kind, unsigned bits, uint32_t stored) {
    if (kind == Kind::floating) {
        return bits == 16
                   ? static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(stored)))
                   : std::bit_cast<float>(stored);
    }
    const double top = largest(kind, bits);
    const double value = stored > top ? stored - (2 * (top + 1)) : stored;
    return kind == Kind::unorm || kind == Kind::snorm ? std::max(-1.0, value / top) : value;
}

uint32_t encode(Kind kind, unsigned bits, double value) {
    if (kind == Kind::floating) {
        const auto single = static_cast<float>(value);
        return bits == 16 ? std::bit_cast<uint16_t>(static_cast<_Float16>(single))
                          : std::bit_cast<uint32_t>(single);
    }
    const double top = largest(kind, bits);
    if (kind == Kind::unorm || kind == Kind::snorm) {
        value = std::isnan(value) ? 0 : std::nearbyint(static_cast<float>(value * top));
    }
    return static_cast<uint32_t>(
        static_cast<int64_t>(std::clamp(value, has_sign(kind) ? -top - 1 : 0, top)));
}

size_t component(char channel) {
    const size_t index = std::string_view("rgba").find(channel);
    return index == std::string_view::npos ? 0 : index;
}

} // namespace

PixelFormat::PixelFormat(uint32_t order, uint32_t type)
    : order_(order), type_(type), channels_(look_up(orders, order)),
      encoding_(look_up(types, type)) {}

size_t PixelFormat::bytes() const {
    return encoding_->bytes * (encoding_->packed[0] != 0 ? 1 : channels_->channels.size());
}

bool PixelFormat::holds_integers() const {
    return encoding_->kind == Kind::unsigned_integer || encoding_->kind == Kind::signed_integer;
}

bool PixelFormat::is_signed() const {
    return has_sign(encoding_->kind);
}

Colour PixelFormat::border() const {
    const bool has_alpha = channels_->channels.find_first_of("aIx") != std::string_view::npos;
    return {0, 0, 0, has_alpha ? 0.0 : 1.0};
}

Colour PixelFormat::load(const std::byte* pixel) const {
    Colour colour{0, 0, 0, 1};
    uint32_t stored = 0;
    if (encoding_->packed[0] != 0) {
        std::memcpy(&stored, pixel, encoding_->bytes);
        for (const size_t index : {2, 1, 0}) {
            const unsigned bits = encoding_->packed[index];
            colour[index] = decode(Kind::unorm, bits, stored & ((1U << bits) - 1));
            stored >>= bits;
        }
        return colour;
    }
    for (const char channel : channels_->channels) {
        std::memcpy(&stored, pixel, encoding_->bytes);
        pixel += encoding_->bytes;
        double value = decode(encoding_->kind, 8 * encoding_->bytes, stored);
        if (channels_->gamma && channel != 'a') {
            value = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
        }
        if (channel == 'I' || channel == 'L') {
            colour = {value, value, value, channel == 'I' ? value : 1};
        } else if (channel != 'x') {
            colour[component(channel)] = value;
        }
    }
    return colour;
}

void PixelFormat::store(std::byte* pixel, Colour colour) const {
    if (encoding_->packed[0] != 0) {
        uint32_t stored = 0;
        for (const size_t index : {0, 1, 2}) {
            const unsigned bits = encoding_->packed[index];
            stored = (stored << bits) | encode(Kind::unorm, bits, colour[index]);
        }
        std::memcpy(pixel, &stored, encoding_->bytes);
        return;
    }
    for (const char channel : channels_->channels) {
        double value = colour[component(channel)];
        if (channels_->gamma && channel != 'a') {
            value = value <= 0.0031308 ? value * 12.92 : (1.055 * std::pow(value, 1 / 2.4)) - 0.055;
        }
        const uint32_t stored = encode(encoding_->kind, 8 * encoding_->bytes, value);
        std::memcpy(pixel, &stored, encoding_->bytes);
        pixel += encoding_->bytes;
    }
}

} // namespace offload::engine
