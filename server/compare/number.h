#pragma once

#include "server/contracts/launch.h"

namespace offload::compare {

/// Where one number is in a launch's output, and how to read it.
struct Number {
    enum class Kind : uint8_t {
        signed_integer,
        unsigned_integer,
        floating,
        unknown, ///< The debug info does not give its type.
        padding,
    };

    uint64_t offset = 0;
    uint8_t bytes = 1;
    Kind kind = Kind::unknown;
    /// It is an image's channel that was converted from a float, which may be off by one.
    bool is_normalised = false;

    static Kind kind_of(Scalar scalar);
    /// The channel that holds a byte of an image.
    static Number in_image(const ImageShape& image, uint64_t offset);

    [[nodiscard]] uint64_t bits_in(const std::byte* output) const;
    /// Whether it is a float, or has no known type and both values look like ordinary floats.
    [[nodiscard]] bool is_float(uint64_t one, uint64_t other) const;
    /// For a float, the distance in ULPs; for an integer, the difference. All NaNs count as equal,
    /// and so do both zeroes.
    [[nodiscard]] uint64_t distance(uint64_t one, uint64_t other) const;
    /// How far apart the two values are. It is infinite if only one of them is finite.
    [[nodiscard]] double gap(uint64_t one, uint64_t other) const;
    /// Whether both are floats so small that a device may flush them to zero.
    [[nodiscard]] bool are_subnormal(uint64_t one, uint64_t other) const;
    [[nodiscard]] double float_value(uint64_t bits) const;
    [[nodiscard]] std::string format(uint64_t bits) const;
};

} // namespace offload::compare
