// The operations whose results OpenCL lets a device choose, within a bound. A varied copy of a
// kernel passes each such result to the service `vary`, which moves it about as far as a device
// might.
#pragma once

#include <cstdint>

namespace offload {

// NOLINTNEXTLINE(performance-enum-size): kernels pass it in 32 bits.
enum class Rounded : uint32_t {
    sum, ///< It may be joined with a product, or reordered under fast-math options.
    product,
    quotient,
    function, ///< A maths built-in.
    native_function,
    /// A native function whose error does not shrink with its result, such as native_sin near pi.
    native_curve,
    operand,        ///< An input of a built-in that does sums of its own, such as dot.
    pixel,          ///< A channel that was converted to a float.
    filtered_pixel, ///< A channel that may have been interpolated.
    exchange,       ///< An atomic write of which the last one wins. It has no value to move.
};

} // namespace offload
