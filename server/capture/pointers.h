#pragma once

#include "server/base/span.h"

#include <span>
#include <vector>

namespace offload::capture {

/// Finds the allocations that a kernel can reach through stored pointers. Memory has no types, so
/// any eight bytes that would point into an allocation count, which may take in one too many.
class PointerSearch {
public:
    /// The candidates must be in order of address.
    explicit PointerSearch(std::vector<Span> candidates);

    [[nodiscard]] bool is_over() const { return missing_ == 0; }
    /// Returns the indices of the candidates that `bytes` point to, except those returned before.
    /// It looks for a pointer at every multiple of `step`.
    std::vector<size_t> scan(std::span<const std::byte> bytes, size_t step);

private:
    std::vector<Span> candidates_;
    std::vector<bool> found_;
    size_t missing_;
};

} // namespace offload::capture
