#pragma once

#include "server/contracts/gate.h"

#include <string>
#include <vector>

namespace offload::plugin {

/// A buffer's contents, as numbers of one type.
class Numbers {
public:
    Numbers(std::string bytes, Scalar type) : bytes_(std::move(bytes)), type_(type) {}
    /// Widens the numbers to floats.
    static Numbers of_bfloat16(const std::string& bytes);

    [[nodiscard]] size_t size() const { return bytes_.size() / type_.bytes; }
    /// A long double holds any 64-bit integer exactly.
    [[nodiscard]] long double at(size_t index) const;
    [[nodiscard]] std::string text(long double value) const;

    struct Statistics {
        long double least = 0; ///< The range leaves out NaNs and infinities.
        long double most = 0;
        size_t finite = 0;
        size_t nans = 0;
        size_t infinities = 0;
    };
    [[nodiscard]] Statistics statistics() const;

    /// Returns a NumPy file. The array has rows of `width` if that divides the size, and otherwise
    /// one dimension.
    [[nodiscard]] std::string npy(size_t width) const;
    [[nodiscard]] std::string npy(const std::vector<uint64_t>& shape) const;
    /// Returns a heat map that runs from dark blue for the least value to yellow for the greatest.
    /// NaN is magenta, and an infinity is red.
    [[nodiscard]] std::string png(size_t width) const;
    /// Returns a picture in its own colours. `channels` names the numbers of a pixel, as in "bgra".
    /// Bytes are taken as they are. Other numbers are scaled so that 1, or else the greatest, is
    /// the brightest.
    [[nodiscard]] std::string png_in_colour(size_t width, std::string_view channels) const;

private:
    std::string bytes_;
    Scalar type_;
};

} // namespace offload::plugin
