#include "server/engine/timeline/timeline.h"

#include <cstring>
#include <numeric>

extern "C" {
/// interrupts.S reads the first two members through this.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local const offload::TimelineState* offload_timeline_state =
    nullptr;
static_assert(offsetof(offload::TimelineState, clock) == 0 &&
              offsetof(offload::TimelineState, wake_at) == 8);
}

namespace offload::engine {

namespace {

constexpr uint64_t most_undo_bytes = uint64_t{512} << 20;
/// With more pages saved twice than this, the checkpoints are given up to free them.
constexpr size_t most_repeated_pages = 16384;
/// Work is counted in turns and laps. So much of it takes a few milliseconds to do again.
constexpr uint64_t work_per_checkpoint = 50'000;
/// After a checkpoint, pages are saved anew. So much work makes up for the cost of one.
constexpr uint64_t work_per_repeated_page = 8'000;
/// A signal handler may run on this stack too.
constexpr size_t spare_stack_bytes = size_t{64} << 10;

uint64_t& return_address_in(uint64_t frame) {
    return reinterpret_cast<uint64_t*>(frame)[1];
}

} // namespace

Timeline::Timeline(const Run& run, Routines routines, bool has_observers)
    : debugger_(*run.context.debugger), find_earlier_writers_(run.context.find_earlier_writers),
      clock_(*run.kernel.module->clock()), has_observers_(has_observers),
      state_(std::make_unique<TimelineState>()),
      spare_stack_(std::make_unique_for_overwrite<std::byte[]>(spare_stack_bytes)),
      log_(most_undo_bytes), steering_(debugger_.state, state_->lockstep) {
    const Module& module = *run.kernel.module;
    const uint64_t code = std::ranges::min(module.functions());
    state_->clock = reinterpret_cast<uintptr_t>(&clock_);
    state_->routine = reinterpret_cast<uintptr_t>(routines.on_tick);
    state_->code = {code, module.functions().back() - code};
    state_->data = {module.object().begin, module.object().end - module.object().begin};
    // The routine finds the stack as a call would leave it, with 0 for a return address.
    std::byte* top = spare_stack_.get() + spare_stack_bytes - sizeof(uint64_t);
    std::memset(top, 0, sizeof(uint64_t));
    state_->departure = {reinterpret_cast<uintptr_t>(routines.depart),
                         reinterpret_cast<uintptr_t>(top)};
    clock_.routine = 0;
    offload_timeline_state = state_.get();
    debugger_.state.timeline = reinterpret_cast<uintptr_t>(state_.get());
}

Timeline::~Timeline() {
    clock_.routine = 0;
    debugger_.state.timeline = 0;
}

std::optional<bool> Timeline::repeats_early_group() const {
    return journey_ ? std::optional(std::ranges::count(early_turns_, state_->turn) > 0)
                    : std::nullopt;
}

void Timeline::forget(TimelineState::Beginning why) {
    if (!checkpoints_.empty()) {
        checkpoints_.clear();
        log_.clear();
        steering_.forget_all();
    }
    state_->edit_count = edits_absorbed_ = 0;
    state_->beginning = why;
    state_->has_past = false;
}

void Timeline::skip_group() {
    forget(TimelineState::Beginning::after_fast_groups);
}

bool Timeline::is_checkpoint_due() const {
    if (checkpoints_.empty()) {
        return true;
    }
    const size_t repeats = log_.repeats() - std::min(log_.repeats(), repeats_at_checkpoint_);
    return !has_observers_ && checkpoints_.back().turn != state_->turn &&
           ((journey_ && journey_->is_home()) ||
            work_since_checkpoint_ >= work_per_checkpoint + (repeats * work_per_repeated_page));
}

void Timeline::begin_group(const Bookmark& before, GroupItems items, const MemoryExtent& stacks) {
    state_->stacks = stacks_ = stacks;
    absorb_edits();
    if (log_.has_overflowed() && !journey_) {
        forget(TimelineState::Beginning::after_too_much);
    }
    if (!journey_ && debugger_.state.early_group_count != before.early_group_count) {
        early_turns_.push_back(state_->turn);
    }
    items_ = items;
    group_start_ = state_->turn;
    laps_.assign(items.size(), 0);
    clock_.laps = index_ = 0;
    steering_.begin_group(items);
    begin_phase();
    state_->lockstep.is_on = false;

    const auto is_here = [&](uint64_t item) {
        return item - before.last_serial - 1 < items.size();
    };
    const bool is_awake =
        journey_ && (journey_->begin_group(before.last_serial + 1, items.size()) ||
                     state_->errand.is_cancelled || is_here(steering_.next_to_park()) ||
                     (edits_repeated_ < state_->edit_count &&
                      is_here(state_->edits[edits_repeated_].moment.item)));
    clock_.routine = is_awake ? state_->routine : 0;

    if (!is_checkpoint_due()) {
        return;
    }
    if (log_.repeats() > most_repeated_pages) {
        log_.join_chapters();
        checkpoints_.resize(1);
    }
    checkpoints_.push_back({before, state_->turn, log_.begin_chapter()});
    state_->first_item = checkpoints_.front().bookmark.last_serial + 1;
    state_->has_past = true;
    work_since_checkpoint_ = 0;
    repeats_at_checkpoint_ = log_.repeats();
}

std::optional<Timeline::Bookmark>
Timeline::end_group(bool was_left, const std::function<bool(uint64_t)>& is_local) {
    laps_[index_] = clock_.laps;
    work_since_checkpoint_ += std::reduce(laps_.begin(), laps_.end()) + state_->turn - group_start_;
    Errand& errand = state_->errand;
    if (std::exchange(errand.is_new, false)) {
        if (journey_) {
            forget_future();
        }
        absorb_edits();
        const MemoryExtent& value = errand.watches[0].extent;
        journey_.emplace(*state_, steering_,
                         *reinterpret_cast<const GateTable*>(debugger_.state.gates),
                         !overlaps(value, stacks_) && !is_local(value.address));
    } else if (journey_ && (was_left || journey_->ends_with_group())) {
        journey_->end_pass();
    } else {
        return std::nullopt;
    }
    return rewind();
}

Timeline::Bookmark Timeline::rewind() {
    while (checkpoints_.size() > 1 && checkpoints_.back().turn >= journey_->latest_start()) {
        checkpoints_.pop_back();
    }
    const Checkpoint& start = checkpoints_.back();
    log_.undo(start.log_length);
    state_->turn = start.turn;
    work_since_checkpoint_ = 0;
    repeats_at_checkpoint_ = log_.repeats();
    for (auto effect = effects_.lower_bound({start.bookmark.last_serial + 1, 0});
         effect != effects_.end(); ++effect) {
        effect->second.now = 0;
    }
    edits_repeated_ = static_cast<uint32_t>(
        std::ranges::count_if(std::span(state_->edits).first(state_->edit_count),
                              [&](const Edit& edit) { return edit.moment.turn <= start.turn; }));
    steering_.rewind(start.turn);
    journey_->begin_pass(start.turn, checkpoints_.size() == 1);
    return start.bookmark;
}

void Timeline::set_alarm() {
    const bool has_events = state_->errand.is_cancelled || steering_.parks_by(state_->turn) ||
                            (edits_repeated_ < state_->edit_count &&
                             state_->edits[edits_repeated_].moment.turn <= state_->turn);
    state_->wake_at = has_events ? 0 : journey_->first_lap_to_see(items_[index_]->serial);
}

void Timeline::keep_slowly(const MemoryExtent& extent) {
    absorb_edits();
    log_.keep_slowly(extent.address, extent.size);
    if (log_.has_overflowed()) {
        state_->has_past = false;
    }
}

void Timeline::tell_journey(const MemoryExtent& extent, uint64_t frame) {
    if (frame != 0 && state_->errand.watch_count != 0) {
        journey_->on_write(extent, position_at(frame, return_address_in(frame) - 1));
    }
}

/// gdb tells of a change only when it is made, so the log has to learn of it afterwards.
void Timeline::absorb_edits() {
    std::optional<size_t> length;
    for (; edits_absorbed_ < state_->edit_count; ++edits_absorbed_) {
        const Edit& edit = state_->edits[edits_absorbed_];
        if (overlaps(edit.extent, stacks_)) {
            continue;
        }
        // What the plugin knows of the bytes may be from before the last checkpoint.
        if (!length) {
            log_.join_chapters();
            checkpoints_.resize(std::min<size_t>(checkpoints_.size(), 1));
            length = log_.length();
        }
        for (size_t offset = 0; offset < edit.extent.size; ++offset) {
            log_.keep_late(edit.extent.address + offset,
                           edit.knows_before ? std::optional(edit.before[offset]) : std::nullopt,
                           *length);
        }
    }
}

void Timeline::repeat_edits(const Position& position) {
    while (journey_ && edits_repeated_ < state_->edit_count &&
           position.has_reached(state_->edits[edits_repeated_].moment)) {
        const Edit& edit = state_->edits[edits_repeated_++];
        // A change in the middle of a line is made late, when that frame may have gone.
        const bool is_private = overlaps(edit.extent, stacks_);
        if (is_private && position.stack_pointer() - edit.extent.address - 1 < spare_stack_bytes) {
            continue;
        }
        journey_->on_edit(edit);
        keep(edit.extent, 0);
        std::memcpy(reinterpret_cast<void*>(edit.extent.address), edit.after.data(),
                    edit.extent.size);
    }
}

const Tick& Timeline::tick_ending_at(uint64_t address) {
    if (ticks_.empty()) {
        ticks_ = decode_ticks({reinterpret_cast<const TickRow*>(clock_.rows),
                               reinterpret_cast<const TickRow*>(clock_.rows_end)},
                              clock_.rows);
        tick_by_end_.resize(ticks_.back().end() - state_->code.address + 1);
        for (uint32_t index = 0; index < ticks_.size(); ++index) {
            tick_by_end_[ticks_[index].end() - state_->code.address] = index;
        }
    }
    return ticks_[tick_by_end_[address - state_->code.address]];
}

Position Timeline::position_at(uint64_t frame, uint64_t address) const {
    return {*state_, debugger_.state.item, frame, address};
}

Timeline::Action Timeline::on_tick(uint64_t frame, uint64_t address) {
    const Tick& tick = tick_ending_at(return_address_in(frame));
    const Position position = position_at(frame, tick.stop());
    repeat_edits(position);
    if (journey_) {
        journey_->before_parking();
    }
    if (tick.can_stop() && steering_.parks(index_, tick, position)) {
        return park(tick, frame);
    }
    const Action action = observe(tick, position, frame);
    if (journey_ && tick.kind == TickKind::write) {
        journey_->on_write({address, tick.bytes}, position);
    }
    return action;
}

/// A parked work-item is shown at the start of its line. It has been there with the rest of the
/// group, so it will not stop at a breakpoint there.
Timeline::Action Timeline::park(const Tick& tick, uint64_t frame) {
    parked_.resize(items_.size());
    parked_[index_] = {&tick, is_searching() || debugger_.state.item == debugger_.state.focus};
    return_address_in(frame) = tick.stop() + 1;
    return Action::park;
}

Timeline::Action Timeline::after_parking(uint64_t frame) {
    const auto [tick, meets_breakpoints] = parked_[index_];
    if (meets_breakpoints) {
        return_address_in(frame) = tick->end();
    }
    const Position position = position_at(frame, tick->stop());
    repeat_edits(position);
    if (steering_.parks_again(index_, position)) {
        return park(*tick, frame);
    }
    return observe(*tick, position, frame);
}

Timeline::Action Timeline::observe(const Tick& tick, const Position& position, uint64_t frame) {
    switch (journey_ ? journey_->on_tick(index_, tick, position) : Journey::Verdict::go_on) {
    case Journey::Verdict::nears_crash:
        announce({Arrival::Reason::nears_crash});
        return Action::go_on;
    case Journey::Verdict::end_pass:
        return Action::leave_group;
    case Journey::Verdict::arrive:
        arrive(return_address_in(frame) = tick.stop());
        return Action::go_on;
    default:
        if (!journey_ || !journey_->starts_gathering()) {
            return Action::go_on;
        }
        steering_.note_parked(index_, position.moment());
        return park(tick, frame);
    }
}

void Timeline::arrive(uint64_t address) {
    Arrival arrival = journey_->arrival();
    arrival.address = address;
    arrival.edits_undone = state_->edit_count - edits_repeated_;
    state_->earlier = {};
    if (state_->errand.goal == Errand::Goal::origin && find_earlier_writers_ &&
        arrival.reason == Arrival::Reason::nothing) {
        find_earlier_writers_(state_->errand.watches[0].extent.address, state_->earlier);
    }
    forget_future();
    clock_.routine = 0;
    announce(arrival);
}

void Timeline::announce(const Arrival& arrival) {
    state_->arrival = arrival;
    debugger_.signal(Signal::arrives);
}

void Timeline::forget_future() {
    journey_.reset();
    state_->wake_at = 0;
    steering_.count_visits(0);
    steering_.forget_future();
    state_->edit_count = edits_absorbed_ = edits_repeated_;
    std::erase_if(early_turns_, [&](uint64_t turn) { return turn >= state_->turn; });
}

bool Timeline::repeats(uint64_t effect) {
    Tally& tally = effects_[{debugger_.state.item, effect}];
    if (++tally.now <= tally.most || is_searching()) {
        return true;
    }
    tally.most = tally.now;
    return false;
}

} // namespace offload::engine
