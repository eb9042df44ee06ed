#include "server/engine/timeline/steering.h"

#include <utility>

namespace offload::engine {

void Steering::begin_group(GroupItems items) {
    items_ = items;
    if (!std::exchange(is_clean_, true) || members_.size() != items.size()) {
        members_.assign(items.size(), {});
    }
    until_ = {};
}

void Steering::begin_phase(uint64_t turn) {
    phase_ = turn;
    for (size_t index = 0; line_ != 0 && index < members_.size(); ++index) {
        members_[index].visits = 0;
        members_[index].is_on_line = false;
    }
}

bool Steering::parks_in_step(const Position& position) const {
    const CallPath& path = position.moment().path;
    return (lockstep_.depth == 0 || path.depth <= lockstep_.depth) &&
           (position.item() == debugger_.focus || path >= until_);
}

bool Steering::parks(size_t index, const Tick& tick, const Position& position) {
    Member& member = members_[index];
    const bool starts_line = tick.kind == TickKind::line;
    if (line_ != 0 && (starts_line || tick.stop() == line_)) {
        is_clean_ = false;
        member.is_on_line = tick.stop() == line_;
        member.visits += member.is_on_line ? 1 : 0;
    }
    if (parks_again(index, position)) {
        return true;
    }
    const bool is_wanted = gathering_ ? tick.stop() == line_ && has_come(index)
                                      : starts_line && steps_together() && parks_in_step(position);
    if (is_wanted) {
        note_parked(index, position.moment());
    }
    return is_wanted;
}

bool Steering::parks_again(size_t index, const Position& position) {
    if (parkings_done_ == parkings_.size() || !position.has_reached(parkings_[parkings_done_])) {
        return false;
    }
    ++parkings_done_;
    mark_parked(index, position.moment().path);
    return true;
}

void Steering::note_parked(size_t index, const Moment& moment) {
    forget_future();
    parkings_.push_back(moment);
    ++parkings_done_;
    mark_parked(index, moment.path);
}

void Steering::mark_parked(size_t index, const CallPath& path) {
    is_clean_ = false;
    members_[index].parked_at = path;
    members_[index].is_parked = true;
}

std::optional<size_t> Steering::index_of(uint64_t serial) const {
    const uint64_t index = serial - items_.front()->serial;
    return index < items_.size() ? std::optional(index) : std::nullopt;
}

template <typename Test> std::optional<size_t> Steering::first_that(Test test) const {
    for (size_t index = 0; index < items_.size(); ++index) {
        if (can_run(*items_[index]) && test(index)) {
            return index;
        }
    }
    return std::nullopt;
}

bool Steering::has_come(size_t index) const {
    return members_[index].is_on_line && members_[index].visits >= gathering_->visits;
}

std::optional<size_t> Steering::choose_to_gather() {
    // One that has yielded without being parked is waiting for another, so those go first.
    const auto late = first_that([&](size_t index) {
        return !has_come(index) &&
               (members_[index].is_parked || items_[index]->state != ItemState::yielded);
    });
    const std::optional<size_t> focus = index_of(gathering_->focus);
    if (late || !focus || !can_run(*items_[*focus]) || !has_come(*focus)) {
        return late;
    }
    gathering_->is_over = true;
    return focus;
}

/// A step has three stages. Those behind the line catch up, then all on the line run it, and then
/// those between the line and the focus's new place catch up too.
std::optional<size_t> Steering::choose_in_step() {
    const auto start_from = [&](const CallPath& path) {
        from_ = path;
        for (Member& member : members_) {
            member.has_stepped = false;
        }
    };
    if (std::exchange(lockstep_.is_new, false)) {
        start_from(lockstep_.from);
    }
    const std::optional<size_t> focus = index_of(debugger_.focus);
    if (!focus) {
        return std::nullopt;
    }
    const auto catch_up = [&](const CallPath& until) {
        until_ = until;
        return first_that([&](size_t index) {
            return index != focus && !members_[index].has_stepped &&
                   members_[index].parked_at < until;
        });
    };
    if (const auto behind = catch_up(from_)) {
        return behind;
    }
    until_ = {};
    if (const auto companion = first_that([&](size_t index) {
            const Member& member = members_[index];
            return index != focus &&
                   (!member.is_parked || (!member.has_stepped && member.parked_at == from_));
        })) {
        members_[*companion].has_stepped |= members_[*companion].is_parked;
        return companion;
    }
    if (const Member& leader = members_[*focus]; leader.is_parked) {
        if (const auto between = catch_up(leader.parked_at)) {
            return between;
        }
        start_from(leader.parked_at);
    }
    until_ = {};
    return can_run(*items_[*focus]) ? focus : std::nullopt;
}

size_t Steering::choose(uint64_t turn, size_t last) {
    std::optional<size_t> chosen;
    if (choices_done_ < choices_.size() && choices_[choices_done_].turn <= turn) {
        chosen = choices_[choices_done_++].index;
    } else {
        if (debugger_.switch_to != 0) {
            chosen = std::exchange(debugger_.switch_to, 0) - 1;
        } else if (gathering_) {
            chosen = choose_to_gather();
        } else if (steps_together()) {
            chosen = choose_in_step();
        }
        if (chosen) {
            choices_.push_back({turn, *chosen});
            choices_done_ = choices_.size();
        }
    }
    // Otherwise the work-items take turns in their usual order.
    size_t index = chosen.value_or(last + 1) % items_.size();
    while (!can_run(*items_[index])) {
        index = (index + 1) % items_.size();
    }
    members_[index].is_parked = false;
    return index;
}

void Steering::rewind(uint64_t turn) {
    parkings_done_ =
        std::ranges::upper_bound(parkings_, turn, {}, &Moment::turn) - parkings_.begin();
    choices_done_ = std::ranges::upper_bound(choices_, turn, {}, &Choice::turn) - choices_.begin();
}

void Steering::forget_future() {
    parkings_.resize(parkings_done_);
    choices_.resize(choices_done_);
}

void Steering::forget_all() {
    rewind(0);
    forget_future();
}

uint64_t Steering::next_to_park() const {
    return parkings_done_ < parkings_.size() ? parkings_[parkings_done_].item : 0;
}

void Steering::count_visits(uint64_t line) {
    line_ = line;
    gathering_.reset();
}

bool Steering::has_any_passed(uint64_t visits) const {
    for (size_t index = 0; index < items_.size(); ++index) {
        const Member& member = members_[index];
        const bool is_here = member.is_on_line && items_[index]->state != ItemState::finished;
        if (member.visits > visits || (member.visits == visits && !is_here)) {
            return true;
        }
    }
    return false;
}

void Steering::gather(uint64_t focus, uint64_t visits) {
    forget_future();
    gathering_ = {focus, visits};
}

} // namespace offload::engine
