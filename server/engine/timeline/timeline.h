// Going back in a launch is running it again. The timeline keeps what the launch has overwritten,
// and a checkpoint now and then between two work-groups, from which a second run can start.
#pragma once

#include "server/engine/context/run.h"
#include "server/engine/timeline/journey.h"
#include "server/engine/timeline/undo_log.h"

#include <map>

namespace offload::engine {

class Timeline {
public:
    /// The state of the executor between two work-groups.
    struct Bookmark {
        uint64_t next_group = 0;
        uint64_t early_group_count = 0;
        uint64_t last_serial = 0;
    };
    enum class Action : uint8_t { go_on, park, leave_group };
    /// The engine's routines that the plugin and the ticks need.
    struct Routines {
        void (*on_tick)() = nullptr;
        void (*depart)() = nullptr;
    };

    /// A launch with observers can only start again from its beginning.
    Timeline(const Run& run, Routines routines, bool has_observers);
    Timeline(const Timeline&) = delete;
    Timeline& operator=(const Timeline&) = delete;
    ~Timeline();

    /// While the launch runs again, says whether the next group is one that ran out of turn.
    [[nodiscard]] std::optional<bool> repeats_early_group() const;
    /// A group is about to run in the fast copy, whose writes cannot be undone.
    void skip_group();
    /// `before` is from before the group was chosen.
    void begin_group(const Bookmark& before, GroupItems items, const MemoryExtent& stacks);
    /// If the launch is to run again, undoes its writes, and returns where to start.
    /// `is_local` tells whether an address is in a work-group's local memory.
    std::optional<Bookmark> end_group(bool was_left, const std::function<bool(uint64_t)>& is_local);

    void begin_phase() { steering_.begin_phase(state_->turn + 1); }
    void begin_turn(size_t index) {
        laps_[index_] = clock_.laps;
        clock_.laps = laps_[index_ = index];
        ++state_->turn;
        if (journey_) [[unlikely]] {
            set_alarm();
        }
    }
    size_t choose_item() { return steering_.choose(state_->turn + 1, index_); }

    // The running work-item calls these. `frame` is that of the function which the kernel called.
    void keep(const MemoryExtent& extent, uint64_t frame) {
        if (journey_) [[unlikely]] {
            tell_journey(extent, frame);
        }
        if (extent.address - stacks_.address >= stacks_.size &&
            !log_.keep_quickly(extent.address, extent.size)) {
            keep_slowly(extent);
        }
    }
    /// `address` is what a tick before a write has in rdi.
    Action on_tick(uint64_t frame, uint64_t address);
    Action after_parking(uint64_t frame);
    /// Tells the plugin how its errand stands.
    void announce(const Arrival& arrival);
    void note_preempted() { steering_.note_parked(index_, state_->preempted_at); }
    /// Whether the work-item has had this effect on the outside before, in a run that was undone.
    bool repeats(uint64_t effect);
    [[nodiscard]] bool is_searching() const { return journey_ && journey_->is_searching(); }

private:
    struct Checkpoint {
        Bookmark bookmark;
        uint64_t turn = 0;
        size_t log_length = 0;
    };
    struct Tally {
        uint64_t now = 0;
        uint64_t most = 0;
    };
    /// What a parked work-item will need when it goes on.
    struct Parked {
        const Tick* tick = nullptr;
        bool meets_breakpoints = false;
    };

    void forget(TimelineState::Beginning why);
    void set_alarm();
    void keep_slowly(const MemoryExtent& extent);
    void tell_journey(const MemoryExtent& extent, uint64_t frame);
    void absorb_edits();
    void repeat_edits(const Position& position);
    [[nodiscard]] bool is_checkpoint_due() const;
    Bookmark rewind();
    const Tick& tick_ending_at(uint64_t address);
    [[nodiscard]] Position position_at(uint64_t frame, uint64_t address) const;
    Action park(const Tick& tick, uint64_t frame);
    Action observe(const Tick& tick, const Position& position, uint64_t frame);
    void arrive(uint64_t address);
    void forget_future();

    DebuggerLink& debugger_;
    const std::function<void(uint64_t, EarlierWriters&)>& find_earlier_writers_;
    ModuleClock& clock_;
    MemoryExtent stacks_;
    bool has_observers_;
    std::unique_ptr<TimelineState> state_;
    std::unique_ptr<std::byte[]> spare_stack_;
    UndoLog log_;
    Steering steering_;
    std::optional<Journey> journey_;

    std::vector<Checkpoint> checkpoints_;
    uint64_t work_since_checkpoint_ = 0;
    size_t repeats_at_checkpoint_ = 0;
    std::vector<uint64_t> early_turns_; ///< The last turn before each group that ran out of turn.
    std::map<std::pair<uint64_t, uint64_t>, Tally> effects_; ///< By serial number and effect.
    uint32_t edits_absorbed_ = 0;
    uint32_t edits_repeated_ = 0;

    GroupItems items_;
    uint64_t group_start_ = 0; ///< The last turn before the running group.
    size_t index_ = 0;
    std::vector<uint64_t> laps_;
    std::vector<Parked> parked_;
    std::vector<Tick> ticks_;
    std::vector<uint32_t> tick_by_end_; ///< For each offset in the code, an index in `ticks_`.
};

} // namespace offload::engine
