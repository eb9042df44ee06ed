#include "server/engine/executor/arguments.h"

#include <cstring>

namespace offload::agent {

ArgumentBlock::ArgumentBlock(const std::vector<Argument>& arguments) {
    size_t value_lines = 0;
    size_t local_lines = 0;
    for (const Argument& argument : arguments) {
        value_lines += lines_for(argument.bytes.size());
        local_lines += lines_for(argument.local_bytes);
    }
    values_.resize(value_lines);
    local_.resize(local_lines);

    Line* value = values_.data();
    Line* local = local_.data();
    for (const Argument& argument : arguments) {
        const std::string bytes =
            argument.local_bytes > 0 ? Argument::of(local).bytes : argument.bytes;
        std::memcpy(value->bytes.data(), bytes.data(), bytes.size());
        pointers_.push_back(value);
        MemoryExtent& extent =
            extents_.emplace_back(0, std::max(argument.local_bytes, argument.buffer_bytes));
        std::memcpy(&extent.address, bytes.data(), std::min(bytes.size(), sizeof extent.address));
        value += lines_for(argument.bytes.size());
        local += lines_for(argument.local_bytes);
    }
}

} // namespace offload::agent
