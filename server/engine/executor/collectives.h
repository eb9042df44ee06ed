#pragma once

#include "server/contracts/kernel_interface.h"

#include <cstddef>
#include <span>

namespace offload::engine {

/// One work-item's part in a collective.
struct Contribution {
    std::byte* data = nullptr; ///< Its value, to be replaced by its result; null if it is absent.
    uint64_t operand = 0;      ///< The position to read from, or the distance to it.
};

/// Computes every result. `members` has a place for each position in the group or sub-group.
/// `width` is the size of a full sub-group.
void resolve_collective(const CollectiveCall& call, std::span<const Contribution> members,
                        uint64_t width);

} // namespace offload::engine
