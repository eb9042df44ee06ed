#pragma once

#include <algorithm>
#include <cstdint>

namespace offload {

/// A range of bytes in a buffer or in the host's memory.
struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t size() const { return end - begin; }
    [[nodiscard]] bool holds(uint64_t byte) const { return begin <= byte && byte < end; }
    [[nodiscard]] bool overlaps(const Span& other) const {
        return begin < other.end && other.begin < end;
    }
    /// Returns the intersection, whose size is 0 if the spans do not overlap.
    [[nodiscard]] Span within(const Span& other) const {
        const uint64_t first = std::max(begin, other.begin);
        return {first, std::max(first, std::min(end, other.end))};
    }

    bool operator==(const Span&) const = default;
};

} // namespace offload
