#pragma once

#include "server/engine/checks/accesses.h"

namespace offload::engine {

/// Checks a work-group's asynchronous copies. All of its work-items must start the same copies and
/// wait for the same events, in the same order, so each call is compared with the one that the
/// first work-item to get that far has made.
class Copies {
public:
    Copies(Findings& findings, Accesses& accesses, Unwritten& unwritten)
        : findings_(findings), accesses_(accesses), unwritten_(unwritten) {}

    void start_group();
    /// `arguments` are the destination, the source, the count, the stride and the event to join.
    /// `doubt` is their shadow code. Returns the copy's event.
    uint64_t start(const std::array<uint64_t, 5>& arguments, uint32_t site, uint8_t doubt);
    /// `events` is the read of the list of events, which lies in `area`.
    void await(Area& area, const Attempt& events, uint8_t doubt);
    void end_item();
    /// Checks no more of this group, and returns whether a fault of its copies had been reported.
    bool give_up();

private:
    struct Call {
        bool waits = false;
        uint32_t site = 0;
        std::vector<uint64_t> arguments; ///< A wait's are its events.
        Size3 first_caller{};
        size_t callers = 0;
    };

    /// Returns the call's position among the running work-item's calls.
    size_t join(bool waits, uint32_t site, std::span<const uint64_t> arguments);
    [[nodiscard]] bool is_event(uint64_t event, size_t position) const;
    [[nodiscard]] Location location_of(const Call& call) const;
    void report_difference(const Call& first, const Call& own);
    template <typename Word> void report(FindingKind kind, const Call& call, Word word);

    Findings& findings_;
    Accesses& accesses_;
    Unwritten& unwritten_;
    std::vector<Call> calls_;
    std::vector<size_t> made_; ///< How many calls each work-item has made.
    /// For each event that nobody has waited for, the position of its first such copy.
    std::map<uint64_t, size_t> pending_;
    size_t ended_ = 0;
    bool has_given_up_ = false;
    bool has_reported_ = false;
    std::vector<uint64_t> events_;
    std::vector<uint8_t> codes_;
};

} // namespace offload::engine
