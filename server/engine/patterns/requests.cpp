#include "server/engine/patterns/requests.h"

#include <algorithm>

namespace offload::engine::patterns {

namespace {
constexpr uint64_t block_units = 64;

/// The cost in cache lines of the commonest requests, whose accesses are aligned to their size and
/// lie within 1 GiB. Two such accesses are either the same or apart, so comparing each lane with
/// all before it tells the cost.
[[gnu::target("avx2,bmi,bmi2")]] std::optional<Cost>
cost_of_aligned(uint64_t base, const Row& distances, Lanes lanes, uint64_t bytes) {
    constexpr uint64_t reach = uint64_t{1} << 30;
    // The first half and the unused lanes have a value that no lane is near.
    std::array<uint32_t, size_t{2} * trace_lanes> places;
    places.fill(UINT32_MAX);
    uint32_t* own = &places[trace_lanes];
    uint32_t count = 0;
    uint64_t all_bits = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
        const uint64_t place =
            reach + (base % cache_line_bytes) + distances[std::countr_zero(lanes)];
        all_bits |= place;
        own[count++] = static_cast<uint32_t>(place);
    }
    if (!std::has_single_bit(bytes) || bytes > cache_line_bytes || all_bits >= 2 * reach ||
        all_bits % bytes != 0) {
        return std::nullopt;
    }
    std::array<uint32_t, trace_lanes> nearest;
    nearest.fill(UINT32_MAX);
    for (size_t back = 1; back < count; ++back) {
        const uint32_t* earlier = own - back;
        for (size_t lane = 0; lane < trace_lanes; ++lane) {
            nearest[lane] = std::min(nearest[lane], own[lane] ^ earlier[lane]);
        }
    }
    uint32_t lines = 0;
    uint32_t distinct = 0;
    for (uint32_t lane = 0; lane < count; ++lane) {
        lines += nearest[lane] >= cache_line_bytes ? 1 : 0;
        distinct += nearest[lane] != 0 ? 1 : 0;
    }
    const uint64_t fetched = lines * cache_line_bytes;
    return Cost{fetched, distinct * bytes, fetched - std::min(fetched, count * bytes)};
}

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
    if (const auto quick =
            has_avx2() ? cost_of_aligned(base, distances, lanes, bytes) : std::nullopt) {
        return *quick;
    }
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
    constexpr uint64_t pass = bank_count * bank_bytes;
    // Accesses that all lie in 32 neighbouring words have different banks, or the same word.
    int64_t lowest = 0;
    int64_t highest = 0;
    for_each_lane(lanes, [&](size_t lane) {
        lowest = std::min(lowest, static_cast<int64_t>(distances[lane]));
        highest = std::max(highest, static_cast<int64_t>(distances[lane]));
    });
    if (((base + highest + bytes - 1) / bank_bytes) - ((base + lowest) / bank_bytes) < bank_count) {
        return {pass, pass, 0};
    }
    std::array<uint64_t, bank_count> banks{};
    uint64_t words = 0;
    for_new_units<bank_bytes>(base, distances, lanes, bytes, [&](bool, uint64_t fresh, uint64_t) {
        for (; fresh != 0; fresh &= fresh - 1, ++words) {
            ++banks[std::countr_zero(fresh) % bank_count];
        }
    });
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
