#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

/// Judges the operations that fail a kernel's quick test under --numeric.
///
/// A NaN that is made from an infinity is a finding of its own only if no infinity has been
/// reported, since `exp(x) / total` merely passes on the fault of an `exp(x)` that overflowed.
class Numeric {
public:
    explicit Numeric(Findings& findings) : findings_(findings) {}

    /// `values` holds the operands and the result. `lanes` has a bit for each lane to judge.
    void judge(const Operation& operation, const std::byte* values, uint32_t lanes, uint32_t site);
    /// Call this when the launch ends. It notes which buffers may now hold a NaN or an infinity
    /// that has been reported.
    void mark_buffers() const;

private:
    /// Whether a NaN or an infinity has been reported, in this launch or in one that may have left
    /// it in a buffer of this one.
    [[nodiscard]] bool follows_non_finite() const;

    Findings& findings_;
    bool has_reported_ = false;
};

} // namespace offload::engine
