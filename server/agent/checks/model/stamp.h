#pragma once

#include "server/common/check_interface.h"

namespace offload::agent::checks {

/// The record of an access; check_state.h has the layout. Later ones are larger.
using Stamp = uint64_t;

constexpr Stamp one_epoch = Stamp{1} << stamp_epoch_shift;
constexpr uint32_t max_group_size = 1U << (stamp_epoch_shift - stamp_item_shift);

constexpr uint32_t item_of(Stamp stamp) {
    return (stamp >> stamp_item_shift) % max_group_size;
}

constexpr uint32_t site_of(Stamp stamp) {
    return (stamp >> stamp_site_shift) & max_stamped_site;
}

/// Some bytes of a buffer, or of the host's memory.
struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t size() const { return end - begin; }
    [[nodiscard]] bool overlaps(const Span& other) const {
        return begin < other.end && other.begin < end;
    }
};

} // namespace offload::agent::checks
