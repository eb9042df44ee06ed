#include "server/engine/checks/shuffles.h"

#include "server/engine/executor/work_group.h"

namespace offload::engine {

void Shuffles::offer(LaneChoice choice, uint64_t operand, uint8_t code, uint8_t doubt) {
    offers_.resize(sub_groups_.size());
    settled_.resize(sub_groups_.size());
    // Other codes do not travel, because SYCL shuffles a struct together with its padding.
    const bool travels = code == shadow::excused || unwritten_.is_from_missing_lane(code);
    offers_[running_ids().local_index] = {
        true, choice, operand, travels ? code : shadow::written, doubt, running_state().meeting};
}

void Shuffles::meet(Scope scope, uint32_t sub_group) {
    if (offers_.size() != sub_groups_.size()) {
        return;
    }
    const auto members = scope == Scope::sub_group
                             ? std::ranges::equal_range(sub_groups_, sub_group)
                             : std::ranges::subrange(sub_groups_);
    const auto first = members.begin() - sub_groups_.begin();
    std::copy_n(offers_.begin() + first, members.size(), settled_.begin() + first);
}

void Shuffles::check_broadcast(std::span<const Offer> group, const Offer& own, uint32_t site) {
    const Offer& first = *std::ranges::find_if(group, [&](const Offer& offer) {
        return offer.is_made && offer.meeting == own.meeting && offer.doubt == shadow::written;
    });
    if (first.operand == own.operand || findings_.is_control_flow_broken()) {
        return;
    }
    findings_.add(FindingKind::invalid_collective, site, [&](Finding& finding) {
        finding.locations = {findings_.here(site, "broadcast")};
        finding.message = Findings::who() + " asked for the value of lane " +
                          std::to_string(own.operand) + ", but lane " +
                          std::to_string(&first - group.data()) + " of its group asked for lane " +
                          std::to_string(first.operand);
        finding.advice = "All work-items must give a broadcast the same id. To read a different "
                         "lane in each, use sub_group_shuffle or select_from_group.";
    });
}

uint8_t Shuffles::miss_lane(int64_t lane, uint64_t lanes, bool is_past_edge, uint32_t site) {
    MissingLane& missing = missing_[{site, is_past_edge}];
    missing.site = site;
    missing.is_past_edge = is_past_edge;
    missing.reader = std::to_array(running_ids().global_id);
    missing.lane = lane;
    missing.lanes = lanes;
    return unwritten_.code_for(missing);
}

uint8_t Shuffles::receive(uint32_t site) {
    const WorkItemIds& ids = running_ids();
    const Offer own = settled_[ids.local_index];
    offers_[ids.local_index] = {};
    if (!own.is_made || own.doubt != shadow::written) {
        return own.doubt;
    }
    std::span<const Offer> group = settled_;
    if (own.choice != LaneChoice::group_broadcast) {
        group = group.subspan(ids.local_index - ids.sub_group_local_id, ids.sub_group_size);
    }
    const uint64_t width = ids.max_sub_group_size;
    uint64_t source = own.operand;
    switch (own.choice) {
    case LaneChoice::group_broadcast:
    case LaneChoice::broadcast:
        check_broadcast(group, own, site);
        break;
    case LaneChoice::index:
        break;
    case LaneChoice::exclusive_or:
        source ^= ids.sub_group_local_id;
        break;
    default:
        const bool up = own.choice == LaneChoice::up || own.choice == LaneChoice::up_with_spare;
        source = up ? ids.sub_group_local_id - source : ids.sub_group_local_id + source;
        if (source >= width) {
            return own.choice == LaneChoice::up || own.choice == LaneChoice::down
                       ? miss_lane(static_cast<int64_t>(source), group.size(), true, site)
                       : shadow::written;
        }
    }
    return source < group.size() && group[source].is_made
               ? group[source].code
               : miss_lane(static_cast<int64_t>(source), group.size(), false, site);
}

} // namespace offload::engine
