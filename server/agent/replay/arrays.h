// Shows a launch's memory as the arrays that its kernel sees.
#pragma once

#include "server/capture/capture.h"

namespace offload::agent::replay {

struct Array {
    std::string name; ///< It is unique, and harmless as a file's name.
    uint32_t block = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t element_bytes = 1;
    /// The numbers in an element, by offset. The rest is padding. It is empty if they are not
    /// known.
    std::vector<ElementPart> parts;
    /// How many elements it has along each axis, the slowest first. Only an image has several.
    std::vector<uint64_t> shape;

    /// The one type of all of an element's numbers, if they lie as an array's do.
    [[nodiscard]] std::optional<Scalar> number() const;
};

/// One array for each argument that has memory, and then one for each block that those do not
/// cover.
std::vector<Array> arrays_of(const capture::Capture& capture, const Kernel& kernel);
/// Writes the array as NumPy's NAME.npy. Throws Error.
void save_array(const Array& array, const std::byte* block, const Path& directory);

} // namespace offload::agent::replay
