#include "server/engine/executor/work_group.h"

#include "server/engine/timeline/timeline.h"

#include <algorithm>

namespace offload::engine {

namespace {

uint64_t divide_up(uint64_t total, uint64_t part) {
    return (total + part - 1) / part;
}

uint32_t sub_group_count(const Range& range, const Size3& size) {
    if (range.sub_group_size == 0) {
        return 1;
    }
    const uint64_t rows = size[1] * size[2];
    return static_cast<uint32_t>(range.sub_groups_by_row
                                     ? divide_up(size[0], range.sub_group_size) * rows
                                     : divide_up(size[0] * rows, range.sub_group_size));
}

} // namespace

size_t stacks_needed(const Range& range, const LoadedKernel& kernel) {
    return kernel.runs_groups ? 1 : volume(range.local);
}

void Workplace::reserve(const Range& range, const LoadedKernel& kernel) {
    stacks.reserve(stacks_needed(range, kernel), kernel.kernel->stack_bytes);
    stacks.reserve_frames(volume(range.local) * kernel.frame_bytes);
}

WorkGroup::WorkGroup(const Run& run, const Arguments& arguments, Workplace& workplace)
    : run_(run), arguments_(arguments),
      floating_point_(run.kernel.module->manifest().flushes_denormals), globals_(workplace.globals),
      stacks_(workplace.stacks), debugger_(workplace.state_for(run)),
      last_serial_(workplace.last_serial) {
    const Range& range = run.launch.range;
    ids_.dimensions = range.dimensions;
    std::ranges::copy(range.global, ids_.global_size);
    std::ranges::copy(range.local, ids_.enqueued_local_size);
    std::ranges::copy(range.offset, ids_.global_offset);
    std::ranges::copy(range.groups(), ids_.group_count);
    ids_.enqueued_sub_group_count = sub_group_count(range, range.local);
    ids_.max_sub_group_size = range.sub_group_size != 0
                                  ? range.sub_group_size
                                  : static_cast<uint32_t>(volume(range.local));
    state_.site = callers_site;
    running_ = this;
}

WorkGroup::~WorkGroup() {
    running_ = nullptr;
}

MemoryKind WorkGroup::memory_kind(const void* pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    // The only variables that a module may write are its __local ones.
    const LoadedObject& module = kernel_->module->object();
    if (arguments_.is_local(address) || (address >= module.begin && address < module.end)) {
        return MemoryKind::local;
    }
    return is_private(address) ? MemoryKind::private_memory : MemoryKind::global;
}

void WorkGroup::arrange(const Size3& size) {
    size_ = size;
    items_.assign(volume(size), {});
    records_.clear();
    sub_groups_.clear();
    sub_group_of_.clear();
    const uint32_t width = ids_.max_sub_group_size;
    for (size_t index = 0; index < items_.size(); ++index) {
        Item& item = items_[index];
        records_.push_back(&item);
        item.local_id = unflatten(index, size);
        if (sub_groups_.empty() || sub_groups_.back().size() == width ||
            (run_.launch.range.sub_groups_by_row && item.local_id[0] == 0)) {
            sub_groups_.emplace_back(&item, 0);
        }
        std::span<Item>& sub_group = sub_groups_.back();
        item.sub_group = static_cast<uint32_t>(sub_groups_.size() - 1);
        sub_group_of_.push_back(item.sub_group);
        item.lane = static_cast<uint32_t>(sub_group.size());
        sub_group = {sub_group.data(), sub_group.size() + 1};
    }
    debugger_.items = reinterpret_cast<uintptr_t>(static_cast<ItemRecord*>(items_.data()));
    debugger_.item_stride = sizeof(Item);
    std::ranges::copy(size, ids_.local_size);
    ids_.sub_group_count = static_cast<uint32_t>(sub_groups_.size());
}

std::span<const ItemRecord* const> WorkGroup::select(const Size3& group_id) {
    const Range& range = run_.launch.range;
    Size3 size{};
    for (size_t axis = 0; axis < size.size(); ++axis) {
        const uint64_t first = group_id[axis] * range.local[axis];
        size[axis] = std::min(range.local[axis], range.global[axis] - first);
        origin_[axis] = range.offset[axis] + first;
    }
    if (size != size_) {
        arrange(size);
    }
    std::ranges::copy(group_id, ids_.group_id);
    return records_;
}

bool WorkGroup::run(const Size3& group_id, const LoadedKernel& kernel, Observers observers) {
    kernel_ = &kernel;
    observers_ = observers;
    abandoned_ = false;
    select(group_id);
    tell(&Observer::start_group, sub_group_of_);
    if (!run_items()) {
        return false;
    }
    tell(&Observer::end_group);
    return true;
}

bool WorkGroup::run_items() {
    if (kernel_->runs_groups) {
        items_[0].state = State::fresh;
        resume(items_[0]);
        return !abandoned_;
    }
    for (Item& item : items_) {
        item.state = State::fresh;
        item.serial = ++last_serial_;
    }
    interleaved_ = steered_ = false;
    arrived_alike_ = 0;
    do {
        if (kernel_->kernel->uses_sub_groups) {
            for (const std::span<Item> sub_group : sub_groups_) {
                run_sub_group(sub_group);
            }
        } else {
            take_turns(items_);
        }
    } while (!abandoned_ && !steered_ &&
             (any_can_run(items_) || release(items_, Scope::work_group)));
    if (steered_) {
        run_steered();
    }
    for (size_t index = 0; abandoned_ && index < items_.size(); ++index) {
        if (items_[index].state != State::fresh && items_[index].state != State::finished) {
            stacks_.give_back(items_[index].stack);
        }
    }
    return !abandoned_;
}

bool WorkGroup::any_can_run(std::span<const Item> items) const {
    return interleaved_ &&
           std::ranges::any_of(items, [](const Item& item) { return can_run(item); });
}

void WorkGroup::run_sub_group(std::span<Item> items) {
    do {
        take_turns(items);
    } while (!abandoned_ && !steered_ && !any_can_run(items) && release(items, Scope::sub_group));
}

void WorkGroup::take_turns(std::span<Item> items) {
    for (size_t index = 0; index < items.size() && !abandoned_ && !steered_; ++index) {
        if (can_run(items[index])) {
            resume(items[index]);
            // The work-items up to the one that came back have had their turns.
            index = current_ - items.data();
        }
    }
}

[[gnu::always_inline]] inline void WorkGroup::enter(const Item& item) {
#pragma GCC unroll 3
    for (size_t axis = 0; axis < origin_.size(); ++axis) {
        ids_.local_id[axis] = item.local_id[axis];
        ids_.global_id[axis] = origin_[axis] + item.local_id[axis];
    }
    ids_.local_index = &item - items_.data();
    if (timeline_ != nullptr) {
        timeline_->begin_turn(ids_.local_index);
    }
    if (kernel_->kernel->uses_sub_groups || timeline_ != nullptr) {
        ids_.sub_group_id = item.sub_group;
        ids_.sub_group_size = static_cast<uint32_t>(sub_groups_[item.sub_group].size());
        ids_.sub_group_local_id = item.lane;
    }
    debugger_.item = item.serial;
}

/// Returns the work-item after the running one, if that is in this state and the scheduler would
/// resume it next. Going straight to it is faster.
[[gnu::always_inline]] inline WorkGroup::Item* WorkGroup::next_if(State state) const {
    const bool is_in_order = !interleaved_ && !kernel_->kernel->uses_sub_groups;
    return is_in_order && current_ != &items_.back() && current_[1].state == state ? current_ + 1
                                                                                   : nullptr;
}

[[gnu::always_inline]] inline void WorkGroup::resume(Item& item) {
    if (item.state == State::fresh) {
        item.stack = stacks_.take();
        item.path.clear();
        const RunContext& context = run_.context;
        const bool host_waits = !context.host_has_moved_on && context.host.pc != 0;
        item.fiber.start(item.stack, item_main, this, host_waits ? &context.host : nullptr);
    }
    enter(item);
    current_ = &item;
    scheduler_.switch_to(item.fiber);
    // The work-item may have switched straight to another, so a different one may have come back.
    Item& last = *current_;
    if (last.state == State::finished) {
        stacks_.give_back(last.stack);
    } else if (last.state == State::yielded) {
        const size_t hash = std::hash<std::string_view>()(last.fiber.contents(last.stack));
        last.repeats = std::exchange(last.stack_hash, hash) == hash;
    }
}

void WorkGroup::run_steered() {
    while (!abandoned_) {
        if (const std::span<Item> last = sub_groups_[current_->sub_group]; !any_can_run(last)) {
            release(last, Scope::sub_group);
        }
        if (!any_can_run(items_) && !release(items_, Scope::work_group)) {
            return;
        }
        resume(items_[timeline_->choose_item()]);
    }
}

void WorkGroup::run_all_items() {
    enter(items_.front());
    kernel_->entry(arguments_.pointers(), stacks_.frames());
}

template <size_t Lanes> void WorkGroup::run_phases() {
    static constexpr CollectiveCall barrier{};
    // Each row of the group begins a new pack, and a pack has the frame of its first work-item.
    const auto for_each_pause = [frames = stacks_.frames(), bytes = kernel_->frame_bytes,
                                 count = items_.size(),
                                 width = Lanes == 1 ? items_.size() : size_[0]](const auto& visit) {
        for (size_t row = 0; row < count; row += width) {
            for (size_t item = row; item < row + width; item += Lanes) {
                if (!visit(*reinterpret_cast<Pause*>(frames + (item * bytes)), item)) {
                    return;
                }
            }
        }
    };
    for_each_pause([](Pause& pause, size_t /*item*/) {
        pause.point = Pause::not_started;
        return true;
    });
    while (true) {
        run_all_items();
        Item* first = nullptr;
        Pause meeting{};
        for_each_pause([&](const Pause& pause, size_t item) {
            meeting = pause;
            first = pause.point != Pause::finished ? &items_[item] : nullptr;
            return first == nullptr;
        });
        if (first == nullptr) {
            return;
        }
        size_t present = 0;
        for_each_pause([&present, meeting](const Pause& pause, size_t /*item*/) {
            if (pause.point != Pause::finished && pause.meeting == meeting.meeting &&
                pause.site == meeting.site) {
                present += Lanes == 1 ? 1 : pause.arrived;
            }
            return true;
        });
        first->call = &barrier;
        first->fence = meeting.fence;
        announce(items_, Scope::work_group, *first, present);
        if (first->diverged_count != 0) {
            enter(*first);
            state_.site = meeting.site;
            tell(&Observer::diverge, Scope::work_group, std::exchange(first->diverged_count, 0),
                 items_.size());
        }
    }
}

[[gnu::always_inline]] inline void WorkGroup::finish_item() {
    tell(&Observer::finish_item);
    current_->state = State::finished;
}

/// If the next work-item has yet to start, ends the running one and gives its fiber to that one.
[[gnu::always_inline]] inline bool WorkGroup::pass_fiber_on() {
    Item* next = next_if(State::fresh);
    if (next == nullptr) {
        return false;
    }
    finish_item();
    next->stack = current_->stack;
    next->fiber = current_->fiber;
    next->path.clear();
    enter(*next);
    current_ = next;
    return true;
}

void WorkGroup::item_main(void* group) {
    Fiber::arrive();
    auto& self = *static_cast<WorkGroup*>(group);
    if (self.kernel_->frame_bytes != 0) {
        self.kernel_->module->compiled()->variant.vectors ? self.run_phases<pack_lanes>()
                                                          : self.run_phases<1>();
    } else if (self.kernel_->runs_groups) {
        self.run_all_items();
    } else {
        do {
            if (self.debugger_.seeks &&
                std::ranges::equal(self.debugger_.sought, self.ids_.global_id)) {
                self.run_.context.debugger->signal(Signal::sought_starts);
            }
            self.kernel_->entry(self.arguments_.pointers(), nullptr);
            self.leave_body(any_kernel);
        } while (self.pass_fiber_on());
    }
    self.finish_item();
    self.current_->fiber.leave_for(self.scheduler_);
}

[[gnu::always_inline]] inline void WorkGroup::suspend(State state, uint64_t frame) {
    const uint32_t site = state_.site;
    Item& item = *current_;
    item.state = state;
    item.frame = frame;
    tell_if_in_focus(Signal::focus_waits);
    if (Item* next = next_if(State::ready)) {
        enter(*next);
        current_ = next;
        item.fiber.switch_to_alike(next->fiber);
    } else {
        item.fiber.switch_to(scheduler_);
    }
    tell_if_in_focus(Signal::focus_resumes);
    state_.site = site;
}

void WorkGroup::meet(const CollectiveCall& call, Contribution contribution, uint64_t frame) {
    Item& item = *current_;
    item.call = &call;
    item.contribution = contribution;
    item.meeting = (uint64_t{state_.meeting} << 32) | state_.site;
    item.fence = state_.meeting_fence;
    if (const Item& first = items_.front();
        first.state == State::waiting ? first.call == &call && first.meeting == item.meeting
                                      : &first == &item) {
        ++arrived_alike_;
    }
    suspend(State::waiting, frame);
    if (item.diverged_count != 0) {
        tell(&Observer::diverge, call.scope, std::exchange(item.diverged_count, 0),
             call.scope == Scope::work_group ? items_.size() : sub_groups_[item.sub_group].size());
    }
}

void WorkGroup::preempt(uint64_t frame) {
    // With nobody to switch to, tell the debugger that the work-item in its focus is waiting for
    // this one.
    if (debugger_.switch_to == 0) {
        return run_.context.debugger->signal(Signal::focus_waits);
    }
    timeline_->note_preempted();
    park(frame);
}

void WorkGroup::park(uint64_t frame) {
    steered_ = true;
    yield(frame);
}

bool WorkGroup::repeats(uint64_t effect) {
    Timeline* timeline = running_timeline();
    return timeline != nullptr && timeline->repeats(effect);
}

bool WorkGroup::yield(uint64_t frame) {
    interleaved_ = true;
    suspend(State::yielded, frame);
    return current_->repeats;
}

void WorkGroup::abandon() {
    abandoned_ = true;
    tell_if_in_focus(Signal::focus_ends);
    current_->state = State::finished;
    current_->fiber.leave_for(scheduler_);
}

void WorkGroup::leave_body(uint32_t kernel) {
    // One kernel may call another as a plain function.
    if (kernel == any_kernel || kernel == run_.kernel.index) {
        tell_if_in_focus(Signal::focus_ends);
    }
}

[[gnu::always_inline]] inline void WorkGroup::tell_if_in_focus(Signal signal) const {
    if (debugger_.focus == current_->serial && run_.context.debugger != nullptr) [[unlikely]] {
        run_.context.debugger->signal(signal);
    }
}

} // namespace offload::engine
