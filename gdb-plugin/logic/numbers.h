#pragma once

#include "server/contracts/gate.h"

#include <string>

namespace offload::plugin {

/// A buffer's contents, as numbers of one type.
class Numbers {
public:
    Numbers(std::string bytes, Scalar type) : bytes_(std::move(bytes)), type_(type) {}

    [[nodiscard]] size_t size() const { return bytes_.size() / type_.bytes; }
    /// Wide enough for any 64-bit integer.
    [[nodiscard]] long double at(size_t index) const;
    [[nodiscard]] std::string text(long double value) const;

    struct Statistics {
        long double least = 0; ///< Of the finite ones.
        long double most = 0;
        size_t finite = 0;
        size_t nans = 0;
        size_t infinities = 0;
    };
    [[nodiscard]] Statistics statistics() const;

    /// NumPy's format, with one dimension, or with rows of `width` if that divides the size.
    [[nodiscard]] std::string npy(size_t width) const;
    /// Dark blue to yellow from the least to the most; NaN is magenta and an infinity red.
    [[nodiscard]] std::string png(size_t width) const;

private:
    std::string bytes_;
    Scalar type_;
};

} // namespace offload::plugin
