#pragma once

#include "server/engine/timeline/position.h"

#include <vector>

namespace offload::engine {

/// Decides the order of a group's work-items once the user has a say in it, and repeats those
/// decisions when the group runs again. A work-item is *parked* when it gives way at a line.
class Steering {
public:
    Steering(DebuggerState& debugger, Lockstep& lockstep)
        : debugger_(debugger), lockstep_(lockstep) {}

    void begin_group(GroupItems items);
    /// The group has started, or has left a barrier. `turn` is the next one.
    void begin_phase(uint64_t turn);
    /// Whether the work-item at `index` is to be parked at this tick.
    bool parks(size_t index, const Tick& tick, const Position& position);
    /// Whether it was parked here in the first run.
    bool parks_again(size_t index, const Position& position);
    /// Records that the work-item gives way, for any reason of the user's.
    void note_parked(size_t index, const Moment& moment);
    /// The index of the work-item that has the next turn, which is `turn`. One must be able to run.
    size_t choose(uint64_t turn, size_t last);
    [[nodiscard]] bool steps_together() const { return lockstep_.is_on && debugger_.focus != 0; }

    /// The launch is about to run again from just after this turn.
    void rewind(uint64_t turn);
    /// Forgets the decisions that have not been repeated yet.
    void forget_future();
    void forget_all();
    /// The serial number of the work-item that was next to be parked in the first run, or 0.
    [[nodiscard]] uint64_t next_to_park() const;
    /// Whether that was in this turn, or before it.
    [[nodiscard]] bool parks_by(uint64_t turn) const {
        return parkings_done_ < parkings_.size() && parkings_[parkings_done_].turn <= turn;
    }

    /// Counts how often each work-item starts this line in a phase. 0 ends that, and any gathering.
    void count_visits(uint64_t line);
    [[nodiscard]] uint64_t visits(size_t index) const { return members_[index].visits; }
    [[nodiscard]] uint64_t phase() const { return phase_; }
    /// Whether some work-item has left the line behind, after this many visits.
    [[nodiscard]] bool has_any_passed(uint64_t visits) const;
    /// From now on, parks each work-item at that visit to the line. `focus` then runs last.
    void gather(uint64_t focus, uint64_t visits);
    [[nodiscard]] bool is_gathering() const { return gathering_.has_value(); }
    /// Whether all who can have come, and the running work-item is the one that was to run last.
    [[nodiscard]] bool has_gathered() const { return gathering_ && gathering_->is_over; }

private:
    struct Member {
        CallPath parked_at;
        bool is_parked = false;
        bool has_stepped = false; ///< It has taken its part in the current step of the group.
        bool is_on_line = false;
        uint64_t visits = 0;
    };
    struct Choice {
        uint64_t turn = 0;
        size_t index = 0;
    };
    struct Gathering {
        uint64_t focus = 0;
        uint64_t visits = 0;
        bool is_over = false;
    };

    void mark_parked(size_t index, const CallPath& path);
    [[nodiscard]] bool has_come(size_t index) const;
    [[nodiscard]] bool parks_in_step(const Position& position) const;
    [[nodiscard]] std::optional<size_t> index_of(uint64_t serial) const;
    template <typename Test> [[nodiscard]] std::optional<size_t> first_that(Test test) const;
    std::optional<size_t> choose_to_gather();
    std::optional<size_t> choose_in_step();

    DebuggerState& debugger_;
    Lockstep& lockstep_;
    GroupItems items_;
    std::vector<Member> members_;
    bool is_clean_ = false; ///< No member has been changed in this group.

    std::vector<Moment> parkings_;
    std::vector<Choice> choices_;
    size_t parkings_done_ = 0;
    size_t choices_done_ = 0;

    uint64_t line_ = 0;
    uint64_t phase_ = 0;
    std::optional<Gathering> gathering_;

    CallPath from_;  ///< Where the work-item in focus was before its current line.
    CallPath until_; ///< The running work-item is not parked before it is here.
};

} // namespace offload::engine
