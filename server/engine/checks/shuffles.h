#pragma once

#include "server/engine/checks/unwritten.h"

namespace offload::engine {

/// Checks broadcasts and shuffles. Reading from a lane that does not exist is no fault until the
/// result is used, so such a result gets a shadow code, which later shuffles pass on.
class Shuffles {
public:
    Shuffles(Findings& findings, Unwritten& unwritten)
        : findings_(findings), unwritten_(unwritten) {}

    /// `sub_groups` gives each work-item's sub-group, and must last as long as the group runs.
    void start_group(const std::vector<uint32_t>& sub_groups) { sub_groups_ = sub_groups; }
    /// The running work-item is about to make the call. `code` is its value's shadow code, and
    /// `doubt` its operand's.
    void offer(LaneChoice choice, uint64_t operand, uint8_t code, uint8_t doubt);
    /// Call this when a group or sub-group goes on from a collective.
    void meet(Scope scope, uint32_t sub_group);
    /// Returns the shadow code of the value that the running work-item has received.
    uint8_t receive(uint32_t site);

private:
    struct Offer {
        bool is_made = false;
        LaneChoice choice{};
        uint64_t operand = 0;
        uint8_t code = 0;
        uint8_t doubt = 0;
        uint32_t meeting = 0;
    };

    void check_broadcast(std::span<const Offer> group, const Offer& own, uint32_t site);
    uint8_t miss_lane(int64_t lane, uint64_t lanes, bool is_past_edge, uint32_t site);

    Findings& findings_;
    Unwritten& unwritten_;
    std::span<const uint32_t> sub_groups_;
    std::vector<Offer> offers_; ///< By work-item, for those that wait in a call.
    /// The offers as they were when the group last met. A work-item may make its next offer before
    /// the others have received.
    std::vector<Offer> settled_;
    std::map<std::pair<uint32_t, bool>, MissingLane> missing_;
};

} // namespace offload::engine
