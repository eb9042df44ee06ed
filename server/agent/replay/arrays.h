// Shows a launch's memory as the arrays that its kernel sees.
#pragma once

#include "server/capture/capture.h"

namespace offload::agent::replay {

struct Array {
    std::string name; ///< It is unique, and harmless as a file's name.
    uint32_t block = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    /// A struct, or what has no known type, is made of unsigned bytes.
    Scalar number{Scalar::Kind::unsigned_integer, 1};
    bool is_typed = false;
    uint64_t element_bytes = 1;
    /// How many elements it has along each axis, the slowest first. Only an image has several.
    std::vector<uint64_t> shape;

    [[nodiscard]] uint64_t lanes() const { return element_bytes / number.bytes; }
};

/// One array for each argument that has memory, and then one for each allocation that those do not
/// cover.
std::vector<Array> arrays_of(const capture::Capture& capture, const Kernel& kernel);
/// Writes the array as NumPy's NAME.npy. Throws Error.
void save_array(const Array& array, const std::byte* block, const Path& directory);

} // namespace offload::agent::replay
