// The model of a device's memory: what it costs when some work-items make one access together.
#pragma once

#include "server/contracts/pattern.h"
#include "server/contracts/trace_state.h"

#include <bit>

namespace offload::agent::patterns {

/// A bit for each lane.
using Lanes = uint32_t;
using Row = std::array<uint64_t, trace_lanes>;
constexpr Lanes all_lanes = ~Lanes{0};

template <typename Visit> void for_each_lane(Lanes lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(static_cast<size_t>(std::countr_zero(lanes)));
    }
}

/// As in Measures.
struct Cost {
    uint64_t fetched = 0;
    uint64_t used = 0;
    uint64_t wasted = 0;
};

/// Each lane accesses `bytes` at `base` plus its distance, counted from the buffer's start.
Cost cost_of(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes, MemorySpace space);

} // namespace offload::agent::patterns
