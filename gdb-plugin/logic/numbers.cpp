#include "gdb-plugin/logic/numbers.h"

#include "server/base/error.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fmt/core.h>
#include <stb/stb_image_write.h>
#include <vector>

namespace offload::plugin {

namespace {

using Colour = std::array<uint8_t, 3>;

template <typename Number> Number fetch(const char* bytes) {
    Number number{};
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

Colour colour_of(long double value, const Numbers::Statistics& range) {
    if (!std::isfinite(value)) {
        return std::isnan(value) ? Colour{255, 0, 255} : Colour{255, 0, 0};
    }
    constexpr std::array<Colour, 4> stops{
        {{20, 20, 90}, {30, 120, 150}, {80, 190, 110}, {250, 230, 40}}};
    const double position =
        range.most > range.least
            ? static_cast<double>(3 * (value - range.least) / (range.most - range.least))
            : 0;
    const size_t low = std::min<size_t>(static_cast<size_t>(position), 2);
    Colour colour{};
    for (size_t channel = 0; channel < colour.size(); ++channel) {
        colour[channel] = static_cast<uint8_t>(
            std::lerp(stops[low][channel], stops[low + 1][channel], position - low));
    }
    return colour;
}

std::string encode_png(const std::vector<Colour>& pixels, size_t width) {
    std::string file;
    stbi_write_png_to_func(
        [](void* into, void* data, int count) {
            static_cast<std::string*>(into)->append(static_cast<char*>(data), count);
        },
        &file, static_cast<int>(width), static_cast<int>(pixels.size() / width), sizeof(Colour),
        pixels.data(), 0);
    return file;
}

} // namespace

Numbers Numbers::of_bfloat16(const std::string& bytes) {
    // A bfloat16 is the upper half of a float.
    std::string floats;
    for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
        floats.append(2, '\0').append(bytes, at, 2);
    }
    return {std::move(floats), {Scalar::Kind::floating, 4}};
}

long double Numbers::at(size_t index) const {
    const char* bytes = &bytes_[index * type_.bytes];
    if (type_.kind == Scalar::Kind::floating) {
        if (type_.bytes == 2) {
            return static_cast<float>(fetch<_Float16>(bytes));
        }
        return type_.bytes == 4 ? fetch<float>(bytes) : fetch<double>(bytes);
    }
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, type_.bytes);
    const unsigned spare = 64 - (8U * type_.bytes);
    return type_.kind == Scalar::Kind::signed_integer
               ? static_cast<long double>(static_cast<int64_t>(bits << spare) >> spare)
               : static_cast<long double>(bits);
}

std::string Numbers::text(long double value) const {
    if (type_.kind != Scalar::Kind::floating) {
        return fmt::format("{:.0f}", value);
    }
    return type_.bytes == 8 ? fmt::format("{}", static_cast<double>(value))
                            : fmt::format("{}", static_cast<float>(value));
}

Numbers::Statistics Numbers::statistics() const {
    Statistics found;
    for (size_t index = 0; index < size(); ++index) {
        const long double value = at(index);
        if (!std::isfinite(value)) {
            ++(std::isnan(value) ? found.nans : found.infinities);
            continue;
        }
        found.least = found.finite == 0 ? value : std::min(found.least, value);
        found.most = found.finite++ == 0 ? value : std::max(found.most, value);
    }
    return found;
}

std::string Numbers::npy(size_t width) const {
    const bool has_rows = width > 0 && size() % width == 0;
    return npy(has_rows ? std::vector<uint64_t>{size() / width, width}
                        : std::vector<uint64_t>{size()});
}

std::string Numbers::npy(const std::vector<uint64_t>& shape) const {
    std::string lengths;
    for (const uint64_t length : shape) {
        lengths += (lengths.empty() ? "" : ", ") + std::to_string(length);
    }
    std::string header = fmt::format(
        "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
        "iuf"[static_cast<size_t>(type_.kind)], type_.bytes, lengths, shape.size() == 1 ? "," : "");
    // The header is padded so that the data starts at byte 128.
    header.resize(117, ' ');
    return std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" +
           bytes_.substr(0, size() * type_.bytes);
}

std::string Numbers::png(size_t width) const {
    constexpr size_t max_pixels = size_t{1} << 28;
    width = std::min(size(), width > 0 ? width : static_cast<size_t>(std::ceil(std::sqrt(size()))));
    if (width == 0 || size() > max_pixels) {
        throw Error(
            "A picture takes from 1 to 268435456 numbers. Choose some, as in NAME[0:1000000].");
    }
    const size_t height = (size() + width - 1) / width;
    const Statistics range = statistics();
    std::vector<Colour> pixels(width * height);
    for (size_t index = 0; index < size(); ++index) {
        pixels[index] = colour_of(at(index), range);
    }
    return encode_png(pixels, width);
}

std::string Numbers::png_in_colour(size_t width, std::string_view channels) const {
    const size_t count = size() / channels.size();
    const auto each_colour = [&](auto visit) {
        for (size_t colour = 0; colour < sizeof(Colour); ++colour) {
            for (size_t pixel = 0; pixel < count; ++pixel) {
                visit(pixel, colour, at((pixel * channels.size()) + channels.find("rgb"[colour])));
            }
        }
    };
    long double brightest = type_ == Scalar{Scalar::Kind::unsigned_integer, 1} ? 255 : 1;
    each_colour([&](size_t, size_t, long double value) {
        brightest = std::isfinite(value) ? std::max(brightest, value) : brightest;
    });
    std::vector<Colour> pixels((count + width - 1) / width * width);
    each_colour([&](size_t pixel, size_t colour, long double value) {
        pixels[pixel][colour] =
            value > 0 ? static_cast<uint8_t>(std::lround(255 * std::min(value / brightest, 1.0L)))
                      : 0;
    });
    return encode_png(pixels, width);
}

} // namespace offload::plugin
