// Which work-items of a group go on from a barrier or a collective function, and with what values.
#include "server/engine/executor/work_group.h"
#include "server/engine/timeline/timeline.h"

#include <algorithm>

namespace offload::engine {

uint64_t WorkGroup::position_of(uint64_t packed_id) const {
    const auto part = [&](unsigned axis) { return (packed_id >> (20 * axis)) & 0xfffff; };
    return (((part(2) * size_[1]) + part(1)) * size_[0]) + part(0);
}

void WorkGroup::announce(std::span<Item> items, Scope scope, Item& first, size_t present) {
    const bool barrier = first.call->operation == Collective::barrier;
    const bool diverged = present < items.size() && first.call->among_active == 0 &&
                          (first.fence & fence::optional_meeting) == 0;
    tell(&Observer::meet, scope, first.sub_group, first.fence);
    if (std::ranges::any_of(observers_, &Observer::reports_divergence)) {
        first.diverged_count = diverged ? present : 0;
    } else if (diverged && (scope == Scope::work_group || !barrier)) {
        run_.note(
            "in kernel " + run_.kernel.kernel->display_name + ", only part of a " +
            (scope == Scope::work_group ? "work-group" : "sub-group") + " reached a " +
            (barrier ? "barrier" : "collective function") +
            ". The executor went on with that part; the device may hang or give other results.");
    }
    if (timeline_ != nullptr && scope == Scope::work_group) {
        timeline_->begin_phase();
    }
}

bool WorkGroup::release(std::span<Item> items, Scope scope) {
    // Nearly always the whole group is at one barrier, and then there is nothing to search for.
    if (std::exchange(arrived_alike_, 0) == items_.size() && scope == Scope::work_group &&
        items[0].call->scope == scope && items[0].call->operation == Collective::barrier &&
        items[0].call->among_active == 0) {
        for (Item& item : items) {
            item.state = State::ready;
        }
        announce(items, scope, items[0], items.size());
        return true;
    }
    // Items at a barrier are waiting for any that are still exchanging values, so those go first.
    // Among lanes that have diverged, those that are furthest behind go first.
    const auto is_for_all = [](const Item& item) {
        return item.call->operation == Collective::barrier && item.call->among_active == 0;
    };
    const auto goes_before = [&](const Item& one, const Item& other) {
        return is_for_all(one) != is_for_all(other)
                   ? is_for_all(other)
                   : scope == Scope::sub_group && one.path < other.path;
    };
    Item* first = nullptr;
    for (Item& item : items) {
        if (item.state == State::waiting && item.call->scope == scope &&
            (first == nullptr || goes_before(item, *first))) {
            first = &item;
        }
    }
    if (first == nullptr) {
        return false;
    }
    const bool barrier = first->call->operation == Collective::barrier;
    size_t present = 0;
    members_.clear();
    for (Item& item : items) {
        const bool joins = item.state == State::waiting && item.call->scope == scope &&
                           (item.call == first->call || is_for_all(*first)) &&
                           (first->call->among_active == 0 || item.path == first->path);
        if (joins) {
            item.state = State::ready;
            present += item.meeting == first->meeting ? 1 : 0;
            item.contribution.operand = scope == Scope::work_group && !barrier
                                            ? position_of(item.contribution.operand)
                                            : item.contribution.operand;
        }
        if (!barrier) {
            members_.push_back(joins ? item.contribution : Contribution{});
        }
    }
    announce(items, scope, *first, present);
    resolve_collective(*first->call, members_, ids_.max_sub_group_size);
    return true;
}

} // namespace offload::engine
