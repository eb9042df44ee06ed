#include "server/engine/memory/releases.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace offload::engine {

namespace {

void raise(BySpace& kept, const BySpace& epochs) {
    kept = {std::max(kept[0], epochs[0]), std::max(kept[1], epochs[1])};
}

Stamp released_before(const std::map<uint32_t, BySpace>& members, uint32_t member, bool local) {
    const auto found = members.find(member);
    return found == members.end() ? 0 : found->second[local ? 1 : 0];
}

} // namespace

void Releases::merge(Knowledge& into, const Knowledge& from) {
    for (const auto& [variable, epoch] : from) {
        into[variable] = std::max(into[variable], epoch);
    }
}

void Releases::release(uint64_t variable, const Past& past, const Knowledge& known) {
    if (overflowed()) {
        return;
    }
    Variable& kept = variables_[variable];
    const auto count = [&](const GroupPast& group) {
        return kept.groups.size() + kept.inherited.size() + group.items.size() +
               group.sub_groups.size();
    };
    const auto [entry, fresh] = kept.groups.try_emplace(past.group_start);
    GroupPast& group = entry->second;
    const size_t before = count(group) - (fresh ? 1 : 0);
    raise(group.whole, past.of_group);
    const auto adds = [&](const BySpace& epochs) {
        return epochs[0] > group.whole[0] || epochs[1] > group.whole[1];
    };
    if (adds(past.of_item)) {
        raise(group.items[past.item], past.of_item);
    }
    if (adds(past.of_sub_group)) {
        raise(group.sub_groups[past.sub_group], past.of_sub_group);
    }
    merge(kept.inherited, known);
    entries_ += count(group) - before;
}

bool Releases::covers(const Knowledge& known, Stamp stamp, uint32_t sub_group, bool local) const {
    ++searches_;
    for (std::deque<std::pair<uint64_t, Stamp>> pending(known.begin(), known.end());
         !pending.empty(); pending.pop_front()) {
        const auto [key, acquired] = pending.front();
        if (stamp >= acquired) {
            continue;
        }
        if (overflowed()) {
            return true;
        }
        const Variable& variable = variables_.at(key);
        if (std::exchange(variable.visited_by, searches_) == searches_) {
            continue;
        }
        if (auto next = variable.groups.upper_bound(stamp); next != variable.groups.begin()) {
            const GroupPast& group = (--next)->second;
            if (stamp < std::max({group.whole[local ? 1 : 0],
                                  released_before(group.items, item_of(stamp), local),
                                  released_before(group.sub_groups, sub_group, local)})) {
                return true;
            }
        }
        pending.insert(pending.end(), variable.inherited.begin(), variable.inherited.end());
    }
    return false;
}

} // namespace offload::engine
