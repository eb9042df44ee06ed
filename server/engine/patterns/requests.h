// Models a device's memory, to say what an access costs. A device runs 32 neighbouring work-items
// in step. Each of them is a lane, and the accesses that they make together are one request.
#pragma once

#include "server/contracts/pattern.h"
#include "server/contracts/trace_state.h"

#include <bit>

namespace offload::engine::patterns {

/// A bit for each lane.
using Lanes = uint32_t;
using Row = std::array<uint64_t, trace_lanes>;
constexpr Lanes all_lanes = ~Lanes{0};

template <typename Visit> void for_each_lane(Lanes lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(static_cast<size_t>(std::countr_zero(lanes)));
    }
}

/// Tracing spends its time in loops over 32 lanes, so the busiest have a second form for AVX2.
inline bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/// The fields mean what those of Measures do.
struct Cost {
    uint64_t fetched = 0;
    uint64_t used = 0;
    uint64_t wasted = 0;
};

class CostModel {
public:
    /// Each lane accesses `bytes` at `base` plus its distance, counted from the buffer's start.
    Cost cost_of(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes,
                 MemorySpace space);

private:
    /// Which of 64 neighbouring units (bytes or words) the lanes of one request have touched.
    struct Block {
        uint64_t request = 0;
        uint64_t number = 0;
        uint64_t units = 0;
    };

    template <uint64_t Unit, typename Visit>
    void for_new_units(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes,
                       Visit visit);
    Cost cost_of_lines(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes);
    Cost cost_of_banks(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes);

    /// A hash table. An entry from an earlier request counts as empty, so it is never cleared.
    std::vector<Block> blocks_;
    uint64_t request_ = 0;
};

} // namespace offload::engine::patterns
