// The race check keeps a stamp for each access: one number that says when it happened, which
// work-item made it, and at which site in the kernel.
//
// Time is counted in epochs. A new epoch begins with each command, work-group and barrier. Say that
// a group begins in epoch 7, and its first barrier begins epoch 8. A write with a stamp of epoch 7
// then came before the barrier, so all of the group may read that word in epoch 8.
#pragma once

#include "server/base/span.h"
#include "server/contracts/check_interface.h"

namespace offload::engine {

/// check_state.h has the layout. The epoch is in the high bits, so a later epoch has larger stamps.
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
