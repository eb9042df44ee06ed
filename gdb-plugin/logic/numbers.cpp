#include "gdb-plugin/logic/numbers.h"

#include "server/base/error.h"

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

} // namespace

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
    std::string header = fmt::format(
        "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}), }}",
        "iuf"[static_cast<size_t>(type_.kind)], type_.bytes,
        has_rows ? fmt::format("{}, {}", size() / width, width) : fmt::format("{},", size()));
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
    std::string file;
    stbi_write_png_to_func(
        [](void* into, void* data, int count) {
            static_cast<std::string*>(into)->append(static_cast<char*>(data), count);
        },
        &file, static_cast<int>(width), static_cast<int>(height), sizeof(Colour), pixels.data(), 0);
    return file;
}

} // namespace offload::plugin
