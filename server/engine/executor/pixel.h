#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace offload::engine {

/// Red, green, blue and alpha. A double holds any channel's value exactly.
using Colour = std::array<double, 4>;

/// Converts between stored pixels and colours, by OpenCL's rules and with its codes.
class PixelFormat {
public:
    /// Throws Error for a format that it does not know.
    PixelFormat(uint32_t order, uint32_t type);

    [[nodiscard]] uint32_t order() const { return order_; }
    [[nodiscard]] uint32_t type() const { return type_; }
    [[nodiscard]] size_t bytes() const;
    [[nodiscard]] bool holds_integers() const;
    [[nodiscard]] bool is_signed() const;

    [[nodiscard]] Colour load(const std::byte* pixel) const;
    void store(std::byte* pixel, Colour colour) const;
    [[nodiscard]] Colour border() const;

    struct ChannelOrder;
    struct Type;

private:
    uint32_t order_;
    uint32_t type_;
    const ChannelOrder* channels_;
    const Type* encoding_;
};

} // namespace offload::engine
