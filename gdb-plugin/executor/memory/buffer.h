#pragma once

#include "gdb-plugin/gdb/values.h"
#include "gdb-plugin/logic/elements.h"
#include "server/contracts/kernel.h"

namespace offload::plugin {

/// Memory that `offload buffer` can show: a buffer, an image, an allocation or an array.
struct Buffer {
    std::string name;
    MemoryExtent extent; ///< With `fetch`, the address is only a handle.
    Elements elements;
    bool local = false;
    std::optional<ImageShape> image;
    uint64_t row = 0; ///< The number of elements in a row, if the buffer has rows.
    /// Gets the bytes at an offset, if gdb cannot simply read them.
    std::function<std::string(uint64_t offset, uint64_t size)> fetch;
    bool may_be_in_use = false; ///< The program is not stopped in a launch that has it.

    [[nodiscard]] std::string describe() const;
    [[nodiscard]] std::string read(uint64_t offset, uint64_t size) const;
};

Elements elements_of_type(const gdb::ValueType& type);
/// What a kernel's parameter points to. `code` is an address in the kernel's module.
Elements elements_of_parameter(const Parameter& parameter, uint64_t code);

} // namespace offload::plugin
