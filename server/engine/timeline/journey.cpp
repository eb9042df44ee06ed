#include "server/engine/timeline/journey.h"

namespace offload::engine {

namespace {
/// What is sought is mostly this near, and looking at every tick of a long loop is slow.
constexpr uint64_t laps_in_a_glance = 1000;
} // namespace

Journey::Journey(TimelineState& state, Steering& steering, const GateTable& gates, bool is_shared)
    : state_(state), errand_(state.errand), steering_(steering), gates_(gates),
      looks_at_all_groups_(errand_.goal == Errand::Goal::hit ||
                           (errand_.goal == Errand::Goal::origin && is_shared)) {
    if (errand_.goal == Errand::Goal::hit && errand_.breakpoint_count + errand_.watch_count == 0) {
        head_for(Pass::start, {}, Arrival::Reason::start);
    } else {
        head_for(Pass::search, errand_.present, Arrival::Reason::none);
    }
}

void Journey::head_for(Pass pass, const Moment& end, Arrival::Reason reason) {
    pass_ = pass;
    end_ = end;
    home_item_ = end.item;
    latest_start_ = end.turn;
    arrival_.reason = reason;
    const bool may_glance =
        pass == Pass::trace ||
        (pass == Pass::search && end.item == errand_.item && errand_.goal != Errand::Goal::gather);
    glance_from_ = may_glance && end.laps > laps_in_a_glance ? end.laps - laps_in_a_glance : 0;
}

uint64_t Journey::first_lap_to_see(uint64_t item) const {
    if (pass_ == Pass::start || state_.turn > end_.turn ||
        (errand_.goal == Errand::Goal::gather && is_home_)) {
        return 0;
    }
    if (pass_ == Pass::land) {
        return state_.turn == end_.turn ? end_.laps : UINT64_MAX;
    }
    if (item == end_.item) {
        return glance_from_;
    }
    const bool matters = item == errand_.item ||
                         (errand_.goal == Errand::Goal::hit && errand_.breakpoint_count != 0);
    return pass_ == Pass::search && glance_from_ == 0 && matters ? 0 : UINT64_MAX;
}

void Journey::begin_pass(uint64_t turn, bool is_first) {
    pass_start_ = turn;
    is_first_pass_of_past_ = is_first;
    trail_.emplace(pass_ == Pass::trace ? end_.item : errand_.item);
    lookout_.emplace(state_, gates_);
    steering_.count_visits(errand_.goal == Errand::Goal::gather ? errand_.line : 0);
}

bool Journey::begin_group(uint64_t first_item, uint64_t count) {
    is_home_ = home_item_ != 0 && home_item_ < first_item + count;
    const bool searches_here = pass_ == Pass::search && looks_at_all_groups_;
    is_awake_ = is_home_ || pass_ == Pass::start || searches_here;
    // Writes to memory that other groups can reach are announced without ticks.
    return is_home_ || pass_ == Pass::start || (searches_here && errand_.breakpoint_count != 0);
}

bool Journey::ends_with_group() const {
    return is_home_ || (pass_ == Pass::search && home_item_ == 0 && state_.turn + 1 >= end_.turn);
}

void Journey::before_parking() {
    if (pass_ == Pass::gather && arrival_.reason == Arrival::Reason::regathered &&
        state_.turn >= visit_->phase && !steering_.is_gathering()) {
        steering_.gather(errand_.item, visit_->count);
    }
}

Journey::Verdict Journey::on_tick(size_t index, const Tick& tick, const Position& position) {
    if (errand_.is_cancelled && tick.can_stop()) {
        arrival_.reason = Arrival::Reason::cancelled;
        return Verdict::arrive;
    }
    if (!is_awake_) {
        return Verdict::go_on;
    }
    return is_searching() ? search(index, tick, position) : land(tick, position);
}

Journey::Verdict Journey::search(size_t index, const Tick& tick, const Position& position) {
    const bool is_over = position.has_reached(end_);
    const bool is_at_end = is_over && position.moment() == end_;
    if (pass_ == Pass::search && tick.can_stop() && (!is_over || is_at_end)) {
        has_met_present_ |= is_at_end;
        if (position.item() == errand_.present.item) {
            last_stop_ = position.moment();
        }
        if (position.item() == errand_.item && tick.stop() == errand_.line) {
            const uint64_t count = steering_.visits(index);
            visit_ = {position.moment(), count, steering_.phase(), steering_.has_any_passed(count)};
        }
    }
    if (is_over) {
        return Verdict::end_pass;
    }
    if (position.laps() < glance_from_) {
        return Verdict::go_on;
    }
    trail_->on_tick(tick, position);
    if (pass_ == Pass::search) {
        lookout_->on_tick(tick, position);
    }
    const Moment lap{errand_.present.turn, errand_.present.item, errand_.present.laps};
    return errand_.has_crashed && position.has_reached(lap) &&
                   !std::exchange(has_neared_crash_, true)
               ? Verdict::nears_crash
               : Verdict::go_on;
}

Journey::Verdict Journey::land(const Tick& tick, const Position& position) {
    if (!tick.can_stop()) {
        return Verdict::go_on;
    }
    if (steering_.is_gathering() || arrival_.reason == Arrival::Reason::regathered) {
        return steering_.has_gathered() ? Verdict::arrive : Verdict::go_on;
    }
    if (!position.has_reached(end_)) {
        return Verdict::go_on;
    }
    if (pass_ != Pass::start && position.moment() != end_) {
        arrival_.reason = Arrival::Reason::lost;
    } else if (pass_ == Pass::gather) {
        steering_.gather(errand_.item, visit_->count);
        starts_gathering_ = true;
        return Verdict::go_on;
    }
    return Verdict::arrive;
}

void Journey::on_write(const MemoryExtent& extent, const Position& position) {
    if (pass_ == Pass::search && is_awake_ && !position.has_reached(end_)) {
        lookout_->on_write(extent, position);
    }
}

void Journey::on_edit(const Edit& edit) {
    if (pass_ == Pass::search && is_awake_) {
        lookout_->on_edit(edit);
    }
}

std::optional<Moment> Journey::line_for_step() const {
    switch (errand_.goal) {
    case Errand::Goal::step:
        return trail_->last_line();
    case Errand::Goal::next:
        return trail_->line_in_frame(errand_.frame, errand_.frame.depth);
    case Errand::Goal::finish:
        return trail_->line_in_frame(errand_.frame, errand_.frame.depth - 1);
    default:
        return std::nullopt;
    }
}

void Journey::stay(Arrival::Reason reason) {
    last_stop_ ? head_for(Pass::land, *last_stop_, reason)
               : head_for(Pass::start, {}, Arrival::Reason::lost);
}

void Journey::plan_gathering() {
    // The user's changes belong to moments that would not come again in another order.
    const bool has_edits =
        state_.edit_count > 0 && state_.edits[state_.edit_count - 1].moment.turn >= visit_->phase;
    head_for(Pass::gather, visit_->moment,
             visit_->others_have_passed && !has_edits ? Arrival::Reason::regathered
                                                      : Arrival::Reason::gathered);
}

void Journey::end_search() {
    using Reason = Arrival::Reason;
    if (errand_.is_at_tick && !has_met_present_) {
        return stay(Reason::lost);
    }
    const std::optional<Moment> line = line_for_step();
    const std::optional<Lookout::Hit> hit = lookout_->conclude();
    if (hit && (!line || hit->moment >= *line)) {
        arrival_.number = hit->number;
        head_for(hit->reason == Reason::breakpoint ? Pass::land : Pass::trace, hit->moment,
                 hit->reason);
        // An edit at the start of a line comes after that start.
        end_.path.offsets[end_.path.depth - 1] += hit->reason == Reason::edit ? 1 : 0;
    } else if (line) {
        head_for(Pass::land, *line, Reason::line);
    } else if (visit_) {
        plan_gathering();
    } else if (looks_at_all_groups_ && !is_first_pass_of_past_) {
        head_for(Pass::search, {.turn = pass_start_ + 1}, Reason::none);
        latest_start_ = pass_start_;
    } else if (errand_.goal == Errand::Goal::hit) {
        head_for(Pass::start, {}, Reason::start);
    } else {
        stay(Reason::nothing);
    }
}

bool Journey::has_glance_sufficed() {
    if (pass_ == Pass::trace) {
        return trail_->line_in_frame(end_.path, end_.path.depth).has_value();
    }
    const std::optional<Lookout::Hit> hit = lookout_->conclude();
    return line_for_step() ||
           (hit && hit->moment.turn == end_.turn && hit->moment.laps >= glance_from_);
}

void Journey::end_pass() {
    if (glance_from_ != 0 && !has_glance_sufficed()) {
        glance_from_ = 0;
        has_neared_crash_ = false;
    } else if (pass_ == Pass::search) {
        end_search();
    } else if (pass_ != Pass::trace) {
        head_for(Pass::start, {}, Arrival::Reason::lost);
    } else if (const auto line = trail_->line_in_frame(end_.path, end_.path.depth)) {
        head_for(Pass::land, *line, arrival_.reason);
    } else if (errand_.goal == Errand::Goal::hit) {
        // A watched parameter got its value before the first line, and the search goes on from
        // there.
        head_for(Pass::search, end_, Arrival::Reason::none);
    } else {
        stay(errand_.goal == Errand::Goal::origin ? Arrival::Reason::argument
                                                  : Arrival::Reason::nothing);
    }
}

} // namespace offload::engine
