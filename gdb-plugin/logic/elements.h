#pragma once

#include "server/contracts/launch.h"

namespace offload::plugin {

/// The type of a buffer's elements, or of an image's pixels.
struct Elements {
    std::string name = "byte";
    uint64_t bytes = 1;
    std::optional<Scalar> number; ///< The type of its numbers; none for structs.
    bool is_bfloat16 = false;
    std::string channels; ///< What each number of a pixel is, as in "bgra", if that is known.

    /// For one of OpenCL C's names, such as "uchar4", and for "bfloat16".
    static std::optional<Elements> named(const std::string& name);
    /// The pixels as they are stored. `bytes` is the size of the whole image.
    static Elements of_image(const ImageShape& shape, uint64_t bytes);
};

/// The number of pixels along each axis, from the width to the layers.
std::vector<uint64_t> image_lengths(const ImageShape& shape);

} // namespace offload::plugin
