#include "server/engine/patterns/trace.h"

#include "server/contracts/launch.h"

#include <algorithm>
#include <atomic>
#include <span>

namespace offload::engine::patterns {

namespace {

constexpr uint64_t fresh = uint64_t{1} << trace_fresh_shift;

/// Whether each lane of `row` is `distance` from the same lane of `other`.
bool is_shifted(const Row& row, const Row& other, uint64_t distance, Lanes lanes) {
    uint64_t difference = 0;
    const auto compare = [&](size_t lane) { difference |= row[lane] - other[lane] - distance; };
    if (lanes == all_lanes) {
        for (size_t lane = 0; lane < trace_lanes; ++lane) {
            compare(lane);
        }
    } else {
        for_each_lane(lanes, compare);
    }
    return difference == 0;
}

template <typename Test> Lanes lanes_where(Test test) {
    Lanes lanes = 0;
    for (size_t lane = 0; lane < trace_lanes; ++lane) {
        lanes |= (test(lane) ? 1U : 0U) << lane;
    }
    return lanes;
}

} // namespace

Trace::Trace(const TracedAccess& access, TraceTable& table, const WorkItemIds& ids,
             FindArea find_area)
    : access_(access), table_(table), ids_(ids), find_area_(std::move(find_area)) {
    std::ranges::fill(table_.counts, 0);
}

void Trace::begin_turn() {
    flush();
    set_ = ids_.local_index / trace_lanes;
    latest_.resize(std::max(latest_.size(), set_ + 1));
    const uint64_t width = ids_.local_size[0];
    neighbours_ = all_lanes;
    // A division would take as long as all the rest.
    const uint64_t start = set_ * trace_lanes;
    const uint64_t column = (width & (width - 1)) == 0 ? start & (width - 1) : start % width;
    for (uint64_t lane = width - 1 - column; lane < trace_lanes - 1; lane += width) {
        neighbours_ &= ~(Lanes{1} << lane);
    }
}

Tally& Trace::tally_at(uint64_t address) {
    if (tally_ == nullptr || !tally_->area.holds(address)) {
        const Area& area = find_area_(address);
        const auto found =
            std::ranges::find(tallies_, &area, [](const Tally& each) { return &each.area; });
        tally_ = found != tallies_.end() ? &*found : &tallies_.emplace_back(access_, area);
        shape_.known.reset();
    }
    return *tally_;
}

[[gnu::noinline]] void Trace::drain(size_t lane) {
    uint64_t before =
        drained_[lane] != 0 ? drained_[lane] : rows()[trace_compared_rows - 1][lane] & ~fresh;
    for (uint32_t row = trace_compared_rows; row < table_.counts[lane]; ++row) {
        const uint64_t entry = rows()[row][lane];
        const uint64_t address = entry & ~fresh;
        Tally& tally = tally_at(address);
        ++tally.uncompared;
        tally.footprint.add(address - tally.area.begin, access_.bytes);
        if (entry == address && tally.area.holds(before)) {
            tally.across_iterations.add(static_cast<int64_t>(address - before), 1);
        }
        before = address;
    }
    drained_[lane] = before;
    table_.counts[lane] = trace_compared_rows;
}

void Trace::flush() {
    has_avx2() ? flush_with_avx2() : flush_rows();
}

[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] void Trace::flush_with_avx2() {
    flush_rows();
}

void Trace::flush_rows() {
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (const uint32_t count : table_.counts) {
        least = std::min(least, count);
        most = std::max(most, count);
    }
    if (most == 0) {
        return;
    }
    if (ids_.local_size[0] == 1) {
        compare_groups();
    }
    const Lanes overflowed = most < trace_compared_rows ? 0 : lanes_where([&](size_t lane) {
        return table_.counts[lane] >= trace_compared_rows;
    });
    for_each_lane(overflowed, [&](size_t lane) { drain(lane); });
    const auto counts = std::to_array(table_.counts);
    for (uint32_t row = 0; row < std::min<uint32_t>(most, trace_compared_rows); ++row) {
        const Lanes lanes =
            row < least ? all_lanes : lanes_where([&](size_t lane) { return counts[lane] > row; });
        if (!take(rows()[row], lanes)) {
            flush_diverged(row, counts);
            break;
        }
    }
    for_each_lane(overflowed,
                  [&](size_t lane) { latest_[set_][lane] = std::exchange(drained_[lane], 0); });
    // GCC clears a larger piece with a string instruction, which is slow to start.
    constexpr size_t piece = 8;
    for (size_t lane = 0; lane < trace_lanes; lane += piece) {
        std::fill_n(&table_.counts[lane], piece, 0);
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
}

/// As on a device, a lane that has left an inner loop waits until the others have too.
void Trace::flush_diverged(uint32_t from, const std::array<uint32_t, trace_lanes>& counts) {
    std::array<uint32_t, trace_lanes> next{};
    next.fill(from);
    Row row{};
    while (const Lanes left = lanes_where([&](size_t lane) { return next[lane] < counts[lane]; })) {
        for_each_lane(left, [&](size_t lane) { row[lane] = rows()[next[lane]][lane]; });
        const Lanes looping = left & lanes_where([&](size_t lane) { return row[lane] < fresh; });
        const Lanes lanes = looping != 0 ? looping : left;
        take(row, lanes);
        for_each_lane(lanes, [&](size_t lane) { ++next[lane]; });
    }
}

bool Trace::fit_shape(const Row& row, Lanes lanes) {
    const uint64_t first = row[std::countr_zero(lanes)];
    return (lanes == shape_.lanes && neighbours_ == shape_.neighbours &&
            is_shifted(row, shape_.distances, first, lanes)) ||
           learn_shape(row, lanes);
}

[[gnu::noinline]] bool Trace::learn_shape(const Row& row, Lanes lanes) {
    const uint64_t first = row[std::countr_zero(lanes)];
    Shape& shape = shape_;
    const Lanes paired = (lanes & neighbours_) << 1;
    const int64_t bytes = access_.bytes;
    uint64_t differing = 0;
    uint64_t before = first;
    int64_t lowest = 0;
    int64_t highest = 0;
    size_t stretches = 0;
    size_t strides = 0;
    uint64_t count = 0;
    Stretch stretch{0, bytes};
    for_each_lane(lanes, [&](size_t lane) {
        const auto distance = static_cast<int64_t>(shape.distances[lane] = row[lane] - first);
        const auto step = static_cast<int64_t>(row[lane] - std::exchange(before, row[lane]));
        differing |= row[lane] ^ first;
        ++count;
        lowest = std::min(lowest, distance);
        highest = std::max(highest, distance);
        // This is unsigned, because a row may mix addresses with and without the highest bit.
        const auto end = static_cast<int64_t>(shape.distances[lane] + bytes);
        if (static_cast<uint64_t>(step) + bytes <= 2 * static_cast<uint64_t>(bytes)) {
            stretch = {std::min(stretch.begin, distance), std::max(stretch.end, end)};
        } else {
            shape.stretches[stretches++] = std::exchange(stretch, {distance, end});
        }
        if ((paired >> lane & 1) == 0) {
            return;
        }
        if (strides != 0 && shape.strides[strides - 1].bytes == step) {
            ++shape.strides[strides - 1].count;
        } else {
            shape.strides[strides++] = {step, 1};
        }
    });
    shape.stretches[stretches] = stretch;
    shape.stretch_count = stretches + 1;
    shape.stride_count = strides;
    shape.count = count;
    shape.lowest = lowest;
    shape.highest = highest;
    shape.known.reset();
    shape.lanes = differing < fresh ? lanes : 0;
    shape.neighbours = neighbours_;
    return shape.lanes != 0;
}

const Cost& Trace::cost_at(Tally& tally, uint64_t offset) {
    const size_t alignment = offset % shape_.costs.size();
    Cost& cost = shape_.costs[alignment];
    if (shape_.known[alignment]) {
        return cost;
    }
    shape_.known[alignment] = true;
    cost = model_.cost_of(offset, shape_.distances, shape_.lanes, access_.bytes, tally.area.space);
    if (tally.area.space == MemorySpace::local) {
        tally.worst_ways = std::max(tally.worst_ways, (cost.fetched + cost.used - 1) / cost.used);
    }
    if (std::pair(shape_.count, cost.wasted) > std::pair(tally.sample.lanes, tally.sample.wasted)) {
        Sample& sample = tally.sample = {.wasted = cost.wasted};
        tally.sample_group = flatten(std::to_array(ids_.group_id), std::to_array(ids_.group_count));
        for_each_lane(shape_.lanes, [&](size_t lane) {
            sample.offsets.at(sample.lanes++) = offset + shape_.distances[lane];
        });
    }
    return cost;
}

[[gnu::noinline]] bool Trace::take_apart(const Row& row, Lanes lanes, const Area& area) {
    const Lanes inside =
        lanes & lanes_where([&](size_t lane) { return area.holds(row[lane] & ~fresh); });
    return take(row, inside) && take(row, lanes & ~inside);
}

bool Trace::take(const Row& row, Lanes lanes) {
    if (!fit_shape(row, lanes)) {
        return false;
    }
    const uint64_t first = row[std::countr_zero(lanes)] & ~fresh;
    Tally& tally = tally_at(first);
    if (!tally.area.holds(first + shape_.lowest) || !tally.area.holds(first + shape_.highest)) {
        return take_apart(row, lanes, tally.area);
    }
    const uint64_t offset = first - tally.area.begin;
    const Cost& cost = cost_at(tally, offset);
    tally.cost = {tally.cost.fetched + cost.fetched, tally.cost.used + cost.used,
                  tally.cost.wasted + cost.wasted};
    tally.compared += shape_.count;
    // Working on a copy lets the compiler keep its counts in registers.
    StrideCounter across_items = tally.across_items;
    for (const Strides::Constant& stride : std::span(shape_.strides).first(shape_.stride_count)) {
        across_items.add(stride.bytes, stride.count);
    }
    tally.across_items = across_items;
    for (const Stretch& stretch : std::span(shape_.stretches).first(shape_.stretch_count)) {
        tally.footprint.add(offset + stretch.begin, stretch.end - stretch.begin);
    }
    if (access_.in_loop) {
        follow_iterations(tally, row, lanes);
    }
    return true;
}

void Trace::follow_iterations(Tally& tally, const Row& row, Lanes lanes) {
    Row& latest = latest_[set_];
    const size_t first = std::countr_zero(lanes);
    if (const uint64_t step = row[first] - latest[first]; row[first] < fresh) {
        if (tally.area.holds(latest[first]) && is_shifted(row, latest, step, lanes)) {
            tally.across_iterations.add(static_cast<int64_t>(step), shape_.count);
        } else {
            StrideCounter steps = tally.across_iterations;
            for_each_lane(lanes, [&](size_t lane) {
                if (tally.area.holds(latest[lane])) {
                    steps.add(static_cast<int64_t>(row[lane] - latest[lane]), 1);
                }
            });
            tally.across_iterations = steps;
        }
    }
    if (lanes == all_lanes && row[first] < fresh) {
        latest = row;
    } else {
        for_each_lane(lanes, [&](size_t lane) { latest[lane] = row[lane] & ~fresh; });
    }
}

/// In groups that are one work-item wide, a work-item's neighbour is in the group before, so the
/// stride is measured between groups.
[[gnu::noinline]] void Trace::compare_groups() {
    firsts_.resize(latest_.size() * trace_lanes, {0, {UINT64_MAX}});
    const auto group = std::to_array(ids_.group_id);
    for_each_lane(lanes_where([&](size_t lane) { return table_.counts[lane] > 0; }),
                  [&](size_t lane) {
                      auto& [before, before_group] = firsts_[(set_ * trace_lanes) + lane];
                      const uint64_t address = rows()[0][lane] & ~fresh;
                      Tally& tally = tally_at(address);
                      if (before_group == std::array{group[0] - 1, group[1], group[2]} &&
                          tally.area.holds(before)) {
                          tally.across_items.add(static_cast<int64_t>(address - before), 1);
                      }
                      if (std::exchange(before_group, group) != group) {
                          before = address;
                      }
                  });
}

} // namespace offload::engine::patterns
