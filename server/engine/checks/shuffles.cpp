#include "server/engine/checks/shuffles.h"

#include "server/engine/executor/work_group.h"

namespace offload::engine {

void Shuffles::offer(LaneChoice choice, uint64_t operand, uint8_t code, uint8_t doubt) {
    offers_.resize(sub_groups_.size());
    settled_.resize(sub_groups_.size());
    // Other codes do not travel, because SYCL shuffles a struct together with its padding.
    const bool travels = code == shadow::excused || unwritten_.is_from_missing_lane(code);
    offers_[running_ids().local_index] = {true, choice, operand, travels ? code : shadow::written,
                                          doubt};
}

void Shuffles::meet(Scope scope, uint32_t sub_group) {
    if (offers_.size() != sub_groups_.size()) {
        return;
    }
    const auto members = scope == Scope::sub_group
                             ? std::ranges::equal_range(sub_groups_, sub_group)
                             : std::ranges::subrange(sub_groups_);
    const size_t first = members.begin() - sub_groups_.begin();
    ++rounds_;
    for (size_t item = first; item < first + members.size(); ++item) {
        settled_[item] = offers_[item];
        settled_[item].round = rounds_;
    }
}

void Shuffles::check_same_operand(const Offer& own, uint32_t site) {
    Receiver& first = first_.at(own.choice == LaneChoice::group_broadcast ? 1 : 0);
    if (first.round != own.round) {
        first = {own.round, own.operand, std::to_array(running_ids().global_id)};
    }
    if (first.operand == own.operand || findings_.is_control_flow_broken()) {
        return;
    }
    findings_.add(FindingKind::invalid_collective, site, [&](Finding& finding) {
        const char* given = own.choice == LaneChoice::exclusive_or ? "permutation the mask "
                                                                   : "shift the distance ";
        finding.locations = {findings_.here(site, "called")};
        finding.message = Findings::who() + " gave the " +
                          (own.choice <= LaneChoice::broadcast ? "broadcast the id " : given) +
                          std::to_string(own.operand) + ", but work-item " + format_id(first.id) +
                          " gave it " + std::to_string(first.operand);
        finding.advice = "It must be the same in all work-items of the group. To read a different "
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
    if (own.choice <= LaneChoice::broadcast ||
        (is_sycl_ && own.choice != LaneChoice::index && own.choice <= LaneChoice::down)) {
        check_same_operand(own, site);
    }
    const uint64_t width = ids.max_sub_group_size;
    uint64_t source = own.operand;
    switch (own.choice) {
    case LaneChoice::group_broadcast:
    case LaneChoice::broadcast:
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
