#include "server/compare/number.h"

#include <CL/cl.h>

#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstring>

namespace offload::compare {

namespace {

uint64_t sign_bit(const Number& number) {
    return uint64_t{1} << ((8 * number.bytes) - 1);
}

int64_t sign_extended(const Number& number, uint64_t bits) {
    return static_cast<int64_t>((bits ^ sign_bit(number)) - sign_bit(number));
}

/// Numbers the values of a type in order, so that neighbours differ by one.
uint64_t rank(const Number& number, uint64_t bits, bool is_float) {
    const uint64_t sign = sign_bit(number);
    if (is_float) {
        return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
    }
    return number.kind == Number::Kind::unsigned_integer ? bits : bits ^ sign;
}

std::string digits(auto... what) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), what...).ptr};
}

} // namespace

Number::Kind Number::kind_of(Scalar scalar) {
    switch (scalar.kind) {
    case Scalar::Kind::floating:
        return Kind::floating;
    case Scalar::Kind::signed_integer:
        return Kind::signed_integer;
    default:
        return Kind::unsigned_integer;
    }
}

Number Number::in_image(const ImageShape& image, uint64_t offset) {
    static const std::map<uint32_t, Number> channels{
        {CL_UNORM_INT8, {0, 1, Kind::unsigned_integer, true}},
        {CL_UNORM_INT16, {0, 2, Kind::unsigned_integer, true}},
        {CL_SNORM_INT8, {0, 1, Kind::signed_integer, true}},
        {CL_SNORM_INT16, {0, 2, Kind::signed_integer, true}},
        {CL_UNSIGNED_INT8, {0, 1, Kind::unsigned_integer}},
        {CL_UNSIGNED_INT16, {0, 2, Kind::unsigned_integer}},
        {CL_UNSIGNED_INT32, {0, 4, Kind::unsigned_integer}},
        {CL_SIGNED_INT8, {0, 1, Kind::signed_integer}},
        {CL_SIGNED_INT16, {0, 2, Kind::signed_integer}},
        {CL_SIGNED_INT32, {0, 4, Kind::signed_integer}},
        {CL_HALF_FLOAT, {0, 2, Kind::floating}},
        {CL_FLOAT, {0, 4, Kind::floating}},
        {CL_UNORM_INT_101010, {0, 4, Kind::unsigned_integer}}};
    const auto found = channels.find(image.channel_type);
    // The other formats pack a pixel into two bytes.
    Number number = found != channels.end() ? found->second : Number{0, 2, Kind::unsigned_integer};
    number.offset = offset - (offset % number.bytes);
    return number;
}

uint64_t Number::bits_in(const std::byte* output) const {
    uint64_t bits = 0;
    std::memcpy(&bits, output + offset, bytes);
    return bits;
}

double Number::float_value(uint64_t bits) const {
    if (bytes == sizeof(double)) {
        return std::bit_cast<double>(bits);
    }
    return bytes == sizeof(float)
               ? std::bit_cast<float>(static_cast<uint32_t>(bits))
               : static_cast<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
}

bool Number::is_float(uint64_t one, uint64_t other) const {
    const auto is_ordinary = [&](uint64_t bits) {
        const double size = std::abs(float_value(bits));
        return size == 0 || (size > 1e-20 && size < 1e20);
    };
    return kind == Kind::floating || (kind == Kind::unknown && bytes >= sizeof(float) &&
                                      is_ordinary(one) && is_ordinary(other));
}

uint64_t Number::distance(uint64_t one, uint64_t other) const {
    const bool as_float = is_float(one, other);
    // Two NaNs, or an infinity and a number, have no distance in ULPs.
    if (as_float && !(std::isfinite(float_value(one)) && std::isfinite(float_value(other)))) {
        return gap(one, other) == 0 ? 0 : UINT64_MAX;
    }
    const uint64_t first = rank(*this, one, as_float);
    const uint64_t second = rank(*this, other, as_float);
    return std::max(first, second) - std::min(first, second);
}

double Number::gap(uint64_t one, uint64_t other) const {
    if (!is_float(one, other)) {
        return static_cast<double>(distance(one, other));
    }
    const double first = float_value(one);
    const double second = float_value(other);
    if (first == second || (std::isnan(first) && std::isnan(second))) {
        return 0;
    }
    return std::isfinite(first) && std::isfinite(second) ? std::abs(first - second) : HUGE_VAL;
}

bool Number::are_subnormal(uint64_t one, uint64_t other) const {
    const double smallest_normal = bytes == sizeof(float) ? FLT_MIN : 0x1p-14;
    return kind == Kind::floating && bytes != sizeof(double) &&
           std::abs(float_value(one)) <= smallest_normal &&
           std::abs(float_value(other)) <= smallest_normal;
}

std::string Number::format(uint64_t bits) const {
    const auto as_float = [&] {
        return bytes == sizeof(double) ? digits(float_value(bits))
                                       : digits(static_cast<float>(float_value(bits)));
    };
    switch (kind) {
    case Kind::floating:
        return as_float();
    case Kind::signed_integer:
        return digits(sign_extended(*this, bits));
    case Kind::unsigned_integer:
        return digits(bits);
    default:
        return "0x" + digits(bits, 16) +
               (bits != 0 && is_float(bits, bits) ? " (" + as_float() + " as a float)" : "");
    }
}

} // namespace offload::compare
