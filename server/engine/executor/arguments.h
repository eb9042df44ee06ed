#pragma once

#include "server/contracts/inspection.h"
#include "server/engine/context/run.h"
#include "server/engine/executor/image.h"

#include <list>

namespace offload::engine {

/// A launch's arguments as the kernel takes them, and its local memory. Both are aligned for the
/// widest vector.
class Arguments {
public:
    explicit Arguments(const Run& run);

    [[nodiscard]] const void* const* pointers() const { return pointers_.data(); }
    /// The memory that each argument points to, which the plugin shows as a buffer.
    [[nodiscard]] const MemoryExtent* extents() const { return extents_.data(); }
    [[nodiscard]] bool is_local(uintptr_t address) const {
        return address - reinterpret_cast<uintptr_t>(local_.data()) < local_.size() * sizeof(Line);
    }

private:
    struct alignas(128) Line {
        std::array<char, 128> bytes;
    };
    static size_t lines_for(uint64_t bytes) { return (bytes / sizeof(Line)) + 1; }
    const void* address_in_block(const Run& run, const Argument& argument);

    std::vector<Line> values_;
    std::vector<Line> local_;
    std::list<Image> images_;
    std::list<ImageRecord> image_records_;
    std::vector<const void*> pointers_;
    std::vector<MemoryExtent> extents_;
};

} // namespace offload::engine
