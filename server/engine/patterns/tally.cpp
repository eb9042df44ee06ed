#include "server/engine/patterns/tally.h"

#include <cmath>

namespace offload::engine::patterns {

Strides StrideCounter::result() const {
    const uint64_t constant = leader_.count * 3 >= others_ * 2 ? leader_.count : 0;
    return {{uniform_, units_, constant, others_ - constant},
            {constant != 0 ? leader_ : Strides::Constant{}}};
}

void StrideCounter::add(const StrideCounter& other) {
    uniform_ += other.uniform_;
    units_ += other.units_;
    others_ += other.others_ - other.leader_.count;
    if (other.leader_.count != 0) {
        add(other.leader_.bytes, other.leader_.count);
    }
}

void Footprint::add(const Footprint& other) {
    for (uint64_t word = 0; word < words_; ++word) {
        // A store to a page that nothing has touched would cost memory.
        if (const uint64_t fresh = other.bits_[word] & ~bits_[word]; fresh != 0) {
            grains_ += fresh == UINT64_MAX ? 64 : std::popcount(fresh);
            bits_[word] |= fresh;
        }
    }
}

void Tally::add(const Tally& other) {
    across_items.add(other.across_items);
    across_iterations.add(other.across_iterations);
    footprint.add(other.footprint);
    compared += other.compared;
    uncompared += other.uncompared;
    cost = {cost.fetched + other.cost.fetched, cost.used + other.cost.used,
            cost.wasted + other.cost.wasted};
    worst_ways = std::max(worst_ways, other.worst_ways);
    // Of equal samples the earliest is kept, as on one thread.
    if (std::tuple(other.sample.lanes, other.sample.wasted, sample_group) >
        std::tuple(sample.lanes, sample.wasted, other.sample_group)) {
        sample = other.sample;
        sample_group = other.sample_group;
    }
}

Measures Tally::measures(double scale) const {
    const auto scaled = [](uint64_t total, double factor) {
        return static_cast<uint64_t>(std::llround(static_cast<double>(total) * factor));
    };
    const double all = compared == 0 ? 0
                                     : scale * static_cast<double>(compared + uncompared) /
                                           static_cast<double>(compared);
    return {.launches = 1,
            .sampled_launches = scale > 1 ? 1U : 0U,
            .accesses = scaled(compared + uncompared, scale),
            .footprint = footprint.bytes(),
            .fetched = scaled(cost.fetched, all),
            .used = scaled(cost.used, all),
            .wasted = scaled(cost.wasted, all),
            .worst_ways = worst_ways,
            .across_items = across_items.result(),
            .across_iterations = across_iterations.result(),
            .sample = sample};
}

} // namespace offload::engine::patterns
