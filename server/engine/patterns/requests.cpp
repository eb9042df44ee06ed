#include "server/engine/patterns/requests.h"

#include <algorithm>

namespace offload::engine::patterns {

namespace {
constexpr uint64_t block_units = 64;
} // namespace

/// Calls `visit` for each block of 64 units that each lane touches. It passes whether the block is
/// new to this request, a bit for each unit that no earlier lane touched, and the number of units.
template <uint64_t Unit, typename Visit>
void CostModel::for_new_units(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes,
                              Visit visit) {
    const uint64_t request = ++request_;
    const size_t size = std::bit_ceil(((bytes / (Unit * block_units)) + 2) * 4 * trace_lanes);
    blocks_.resize(std::max(blocks_.size(), size));
    for_each_lane(lanes, [&](size_t lane) {
        const uint64_t last = (base + distances[lane] + bytes - 1) / Unit;
        for (uint64_t unit = (base + distances[lane]) / Unit; unit <= last;) {
            const uint64_t number = unit / block_units;
            const uint64_t count = std::min(last + 1, (number + 1) * block_units) - unit;
            const uint64_t units = (UINT64_MAX >> (block_units - count)) << (unit % block_units);
            size_t slot = (number * 0x9e3779b97f4a7c15) >> 40;
            while (blocks_[slot &= size - 1].request == request && blocks_[slot].number != number) {
                ++slot;
            }
            Block& block = blocks_[slot];
            const uint64_t before = block.request == request ? block.units : 0;
            visit(before == 0, units & ~before, count);
            block = {request, number, before | units};
            unit += count;
        }
    });
}

Cost CostModel::cost_of_lines(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes) {
    static_assert(cache_line_bytes == block_units);
    Cost cost;
    uint64_t asked = 0;
    for_new_units<1>(base, distances, lanes, bytes,
                     [&](bool new_line, uint64_t fresh, uint64_t count) {
                         cost.fetched += new_line ? cache_line_bytes : 0;
                         cost.used += new_line ? count : std::popcount(fresh);
                         asked += count;
                     });
    // Bytes that several lanes ask for count once for each, so a broadcast is not called wasteful.
    cost.wasted = cost.fetched - std::min(cost.fetched, asked);
    return cost;
}

Cost CostModel::cost_of_banks(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes) {
    std::array<uint64_t, bank_count> banks{};
    uint64_t words = 0;
    for_new_units<bank_bytes>(base, distances, lanes, bytes, [&](bool, uint64_t fresh, uint64_t) {
        for (; fresh != 0; fresh &= fresh - 1, ++words) {
            ++banks[std::countr_zero(fresh) % bank_count];
        }
    });
    constexpr uint64_t pass = bank_count * bank_bytes;
    const uint64_t passes = std::ranges::max(banks);
    const uint64_t needed = (words + bank_count - 1) / bank_count;
    return {passes * pass, needed * pass, (passes - needed) * pass};
}

Cost CostModel::cost_of(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes,
                        MemorySpace space) {
    return space == MemorySpace::local ? cost_of_banks(base, distances, lanes, bytes)
                                       : cost_of_lines(base, distances, lanes, bytes);
}

} // namespace offload::engine::patterns
