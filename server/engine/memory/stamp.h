#pragma once

#include "server/base/span.h"
#include "server/contracts/check_interface.h"

namespace offload::engine {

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

} // namespace offload::engine
