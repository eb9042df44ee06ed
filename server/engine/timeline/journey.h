#pragma once

#include "server/engine/timeline/lookout.h"
#include "server/engine/timeline/steering.h"

#include <utility>

namespace offload::engine {

/// Carries out one errand in passes, each of which runs a part of the launch again. The first
/// passes look for the moment that is wanted, and the last one stops there.
class Journey {
public:
    enum class Verdict : uint8_t { go_on, nears_crash, end_pass, arrive };

    /// `is_shared` says that the value whose origin is sought outlasts a work-group.
    Journey(TimelineState& state, Steering& steering, const GateTable& gates, bool is_shared);

    /// The coming pass has to start at this turn or before it.
    [[nodiscard]] uint64_t latest_start() const { return latest_start_; }
    /// `turn` is the last one before the pass, and `is_first` says that nothing earlier is kept.
    void begin_pass(uint64_t turn, bool is_first);
    /// Returns whether the journey has to see the ticks of the group with these serial numbers.
    bool begin_group(uint64_t first_item, uint64_t count);
    /// From which lap on the journey has to see the ticks of the turn that begins.
    [[nodiscard]] uint64_t first_lap_to_see(uint64_t item) const;
    /// Whether the running group is the one in which the pass is to end.
    [[nodiscard]] bool is_home() const { return is_home_; }
    /// Whether the pass is over, now that a group has ended.
    [[nodiscard]] bool ends_with_group() const;
    void end_pass();

    /// Call this before the work-item may be parked, and `on_tick` when it goes on.
    void before_parking();
    Verdict on_tick(size_t index, const Tick& tick, const Position& position);
    void on_write(const MemoryExtent& extent, const Position& position);
    void on_edit(const Edit& edit);

    /// A pass that searches may run a little past the present, where it must have no effect.
    [[nodiscard]] bool is_searching() const {
        return pass_ == Pass::search || pass_ == Pass::trace;
    }
    [[nodiscard]] Arrival arrival() const { return arrival_; }
    /// Whether a gathering has to park the running work-item at the tick that it has just seen.
    bool starts_gathering() { return std::exchange(starts_gathering_, false); }

private:
    enum class Pass : uint8_t {
        search, ///< Looks for what the errand wants, up to the present.
        trace,  ///< Looks for the start of the line that makes a write.
        land,   ///< Stops at the moment that was found.
        gather,
        start, ///< Stops at the first line of all.
    };
    struct Visit {
        Moment moment;
        uint64_t count = 0;
        uint64_t phase = 0;
        bool others_have_passed = false;
    };

    Verdict search(size_t index, const Tick& tick, const Position& position);
    Verdict land(const Tick& tick, const Position& position);
    [[nodiscard]] bool has_glance_sufficed();
    void end_search();
    void plan_gathering();
    void head_for(Pass pass, const Moment& end, Arrival::Reason reason);
    void stay(Arrival::Reason reason);
    [[nodiscard]] std::optional<Moment> line_for_step() const;

    TimelineState& state_;
    Errand& errand_;
    Steering& steering_;
    const GateTable& gates_;
    bool looks_at_all_groups_;

    Pass pass_ = Pass::search;
    Moment end_;
    uint64_t home_item_ = 0; ///< 0 if the pass ends between two groups.
    uint64_t latest_start_ = 0;
    /// If not 0, the pass is a glance: it looks at one work-item, from this lap on.
    uint64_t glance_from_ = 0;
    uint64_t pass_start_ = 0;
    bool is_first_pass_of_past_ = false;
    bool is_home_ = false;
    bool is_awake_ = false;
    bool has_neared_crash_ = false;
    bool has_met_present_ = false;
    bool starts_gathering_ = false;

    std::optional<Trail> trail_;
    std::optional<Lookout> lookout_;
    std::optional<Moment> last_stop_; ///< The running work-item's, up to the present.
    std::optional<Visit> visit_;      ///< The last of the focus to the line at which to gather.
    Arrival arrival_;
};

} // namespace offload::engine
