#pragma once

#include "server/engine/executor/launch.h"

namespace offload::agent {

/// Lays the arguments and the local memory out, aligned for the widest vector.
class ArgumentBlock {
public:
    explicit ArgumentBlock(const std::vector<Argument>& arguments);

    [[nodiscard]] const void* const* pointers() const { return pointers_.data(); }
    [[nodiscard]] const MemoryExtent* extents() const { return extents_.data(); }
    [[nodiscard]] bool is_local(uintptr_t address) const {
        return address - reinterpret_cast<uintptr_t>(local_.data()) < local_.size() * sizeof(Line);
    }

private:
    struct alignas(128) Line {
        std::array<char, 128> bytes;
    };
    static size_t lines_for(uint64_t bytes) { return (bytes / sizeof(Line)) + 1; }

    std::vector<Line> values_;
    std::vector<Line> local_;
    std::vector<const void*> pointers_;
    std::vector<MemoryExtent> extents_;
};

} // namespace offload::agent
