#include "server/engine/patterns/tally.h"

#include <cmath>

namespace offload::engine::patterns {

Strides StrideCounter::result() const {
    const uint64_t constant = leader_.count * 3 >= others_ * 2 ? leader_.count : 0;
    return {{uniform_, units_, constant, others_ - constant},
            {constant != 0 ? leader_ : Strides::Constant{}}};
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
