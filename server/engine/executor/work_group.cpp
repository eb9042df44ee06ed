#include "server/engine/executor/work_group.h"

#include "server/agent/session/debugger.h"

#include <algorithm>
#include <ranges>

CheckState gdb_offload_state;

namespace offload::agent {

namespace {

uint64_t last_serial = 0;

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

Size3 group_count(const Range& range) {
    Size3 count{};
    std::ranges::transform(range.global, range.local, count.begin(), divide_up);
    return count;
}

size_t stacks_needed(const Range& range, const Program::Slot& kernel) {
    return kernel.runs_groups ? 1 : range.local[0] * range.local[1] * range.local[2];
}

void reserve(StackPool& pool, const Range& range, const Program::Slot& kernel) {
    const size_t items = range.local[0] * range.local[1] * range.local[2];
    pool.reserve(stacks_needed(range, kernel), kernel.kernel->stack_bytes);
    pool.reserve_frames(items * kernel.frame_bytes);
}

WorkGroup::WorkGroup(const Launch& launch, const ArgumentBlock& arguments,
                     const Workplace& workplace)
    : launch_(launch), arguments_(arguments),
      floating_point_(launch.kernel->program->compiled().manifest.flushes_denormals),
      ids_(workplace.ids), state_(workplace.state), module_(workplace.module),
      stacks_(workplace.stacks), debugger_(workplace.debugger), last_serial_(last_serial) {
    const Range& range = launch.range;
    ids_.dimensions = range.dimensions;
    std::ranges::copy(range.global, ids_.global_size);
    std::ranges::copy(range.local, ids_.enqueued_local_size);
    std::ranges::copy(range.offset, ids_.global_offset);
    std::ranges::copy(group_count(range), ids_.group_count);
    ids_.enqueued_sub_group_count = sub_group_count(range, range.local);
    ids_.max_sub_group_size =
        range.sub_group_size != 0
            ? range.sub_group_size
            : static_cast<uint32_t>(range.local[0] * range.local[1] * range.local[2]);
    state_.site = callers_site;
    PerRunner<WorkGroup>::get() = this;
}

WorkGroup::~WorkGroup() {
    PerRunner<WorkGroup>::get() = nullptr;
    // Only a debugger tells work-items apart by it.
    if (!runs_in_parallel) {
        last_serial = last_serial_;
    }
}

MemoryKind WorkGroup::memory_kind(const void* pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    // The only variables that a module may write are its __local ones.
    const LoadedObject& module = module_ != nullptr ? *module_ : kernel_->program->object();
    if (arguments_.is_local(address) || (address >= module.begin && address < module.end)) {
        return MemoryKind::local;
    }
    return is_private(address) ? MemoryKind::private_memory : MemoryKind::global;
}

void WorkGroup::arrange(const Size3& size) {
    size_ = size;
    items_.assign(size[0] * size[1] * size[2], {});
    sub_groups_.clear();
    sub_group_of_.clear();
    const uint32_t width = ids_.max_sub_group_size;
    for (size_t index = 0; index < items_.size(); ++index) {
        Item& item = items_[index];
        item.local_id = unflatten(index, size);
        if (sub_groups_.empty() || sub_groups_.back().size() == width ||
            (launch_.range.sub_groups_by_row && item.local_id[0] == 0)) {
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

bool WorkGroup::run(const Size3& group_id, const Program::Slot& kernel, Observer* observer) {
    kernel_ = &kernel;
    observer_ = observer;
    const Range& range = launch_.range;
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
    if (observer_ != nullptr) {
        observer_->start_group(sub_group_of_);
    }
    if (kernel_->runs_groups) {
        items_[0].state = State::fresh;
        resume(items_[0]);
        return !abandoned_;
    }
    for (Item& item : items_) {
        item.state = State::fresh;
        item.serial = ++last_serial_;
    }
    interleaved_ = false;
    do {
        for (const std::span<Item> sub_group : sub_groups_) {
            run_sub_group(sub_group);
        }
    } while (!abandoned_ && (any_can_run(items_) || release(items_, Scope::work_group)));
    for (size_t index = 0; abandoned_ && index < items_.size(); ++index) {
        if (items_[index].state != State::fresh && items_[index].state != State::finished) {
            stacks_.give_back(items_[index].stack);
        }
    }
    return !abandoned_;
}

bool WorkGroup::any_can_run(std::span<const Item> items) const {
    return interleaved_ && std::ranges::any_of(items, [](const Item& item) {
               return item.state != State::waiting && item.state != State::finished;
           });
}

void WorkGroup::run_sub_group(std::span<Item> items) {
    do {
        for (Item& item : items) {
            if (item.state != State::waiting && item.state != State::finished && !abandoned_) {
                resume(item);
            }
            while (debugger_.switch_to != 0) {
                resume(items_.at(std::exchange(debugger_.switch_to, 0) - 1));
            }
        }
    } while (!abandoned_ && kernel_->kernel->uses_sub_groups && !any_can_run(items) &&
             release(items, Scope::sub_group));
}

[[gnu::always_inline]] inline void WorkGroup::enter(const Item& item) {
    for (size_t axis = 0; axis < origin_.size(); ++axis) {
        ids_.local_id[axis] = item.local_id[axis];
        ids_.global_id[axis] = origin_[axis] + item.local_id[axis];
    }
    ids_.local_index = &item - items_.data();
    if (kernel_->kernel->uses_sub_groups) {
        ids_.sub_group_id = item.sub_group;
        ids_.sub_group_size = static_cast<uint32_t>(sub_groups_[item.sub_group].size());
        ids_.sub_group_local_id = item.lane;
    }
    debugger_.item = item.serial;
}

[[gnu::always_inline]] inline void WorkGroup::resume(Item& item) {
    if (item.state == State::fresh) {
        item.stack = stacks_.take();
        const bool host_waits = !launch_.deferred && launch_.host.pc != 0;
        item.fiber.start(item.stack, item_main, this, host_waits ? &launch_.host : nullptr);
    }
    enter(item);
    current_ = &item;
    scheduler_.switch_to(item.fiber);
    // It may have passed its turn on.
    Item& last = *current_;
    if (last.state == State::finished) {
        stacks_.give_back(last.stack);
    } else if (last.state == State::yielded) {
        const size_t hash = std::hash<std::string_view>()(last.fiber.contents(last.stack));
        last.repeats = std::exchange(last.stack_hash, hash) == hash;
    }
}

void WorkGroup::run_all_items() {
    enter(items_.front());
    kernel_->entry(arguments_.pointers(), stacks_.frames());
}

void WorkGroup::run_phases() {
    static constexpr CollectiveCall barrier{};
    auto pauses = std::views::iota(size_t{0}, items_.size()) |
                  std::views::transform(
                      [frames = stacks_.frames(), bytes = kernel_->frame_bytes](size_t index) {
                          return reinterpret_cast<Pause*>(frames + (index * bytes));
                      });
    const auto waits = [](const Pause* pause) { return pause->point != Pause::finished; };
    for (Pause* pause : pauses) {
        pause->point = Pause::not_started;
    }
    while (true) {
        run_all_items();
        const auto waiting = std::ranges::find_if(pauses, waits);
        if (waiting == pauses.end()) {
            return;
        }
        const Pause meeting = **waiting;
        Item& first = items_[waiting - pauses.begin()];
        first.call = &barrier;
        first.fence = meeting.fence;
        announce(items_, Scope::work_group, first,
                 std::ranges::count_if(pauses, [&](const Pause* pause) {
                     return waits(pause) && pause->meeting == meeting.meeting &&
                            pause->site == meeting.site;
                 }));
        if (first.left_with != 0) {
            enter(first);
            state_.site = meeting.site;
            observer()->diverge(Scope::work_group, std::exchange(first.left_with, 0),
                                items_.size());
        }
    }
}

void WorkGroup::item_main(void* group) {
    auto& self = *static_cast<WorkGroup*>(group);
    if (self.kernel_->frame_bytes != 0) {
        self.run_phases();
    } else if (self.kernel_->runs_groups) {
        self.run_all_items();
    } else {
        if (self.debugger_.seeks &&
            std::ranges::equal(self.debugger_.sought, self.ids_.global_id)) {
            debugger::signal(Signal::sought_starts);
        }
        self.kernel_->entry(self.arguments_.pointers(), nullptr);
        self.leave_body(any_kernel);
    }
    if (Observer* watcher = self.observer()) {
        watcher->finish_item();
    }
    self.current_->state = State::finished;
    self.current_->fiber.switch_to(self.scheduler_);
}

[[gnu::always_inline]] inline void WorkGroup::suspend(State state, uint64_t frame) {
    const uint32_t site = state_.site;
    Item& item = *current_;
    item.state = state;
    item.frame = frame;
    tell_if_in_focus(Signal::focus_waits);
    // Where the scheduler would only go on to the next work-item, the way through it is left out.
    if (Item* next = &item + 1; !interleaved_ && debugger_.switch_to == 0 &&
                                !kernel_->kernel->uses_sub_groups && &item != &items_.back() &&
                                next->state == State::ready) {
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
    suspend(State::waiting, frame);
    if (item.left_with != 0) {
        observer()->diverge(call.scope, std::exchange(item.left_with, 0),
                            call.scope == Scope::work_group ? items_.size()
                                                            : sub_groups_[item.sub_group].size());
    }
}

void WorkGroup::preempt(uint64_t frame) {
    // The work-item in focus is another one, which waits for this one.
    if (debugger_.switch_to == 0) {
        return debugger::signal(Signal::focus_waits);
    }
    yield(frame);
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
    current_->fiber.switch_to(scheduler_);
}

void WorkGroup::leave_body(uint32_t kernel) {
    // One kernel may call another as a plain function.
    if (kernel == any_kernel || kernel == launch_.kernel->index) {
        tell_if_in_focus(Signal::focus_ends);
    }
}

void WorkGroup::tell_if_in_focus(Signal signal) const {
    if (debugger_.focus == current_->serial) {
        debugger::signal(signal);
    }
}

uint64_t WorkGroup::position_of(uint64_t packed_id) const {
    const auto part = [&](unsigned axis) { return (packed_id >> (20 * axis)) & 0xfffff; };
    return (((part(2) * size_[1]) + part(1)) * size_[0]) + part(0);
}

void WorkGroup::announce(std::span<Item> items, Scope scope, Item& first, size_t present) {
    const bool barrier = first.call->operation == Collective::barrier;
    const bool diverged = present < items.size() && (first.fence & fence::optional_meeting) == 0;
    if (observer_ != nullptr) {
        observer_->meet(scope, first.sub_group, first.fence);
    }
    if (observer_ != nullptr && observer_->judges_divergence()) {
        first.left_with = diverged ? present : 0;
    } else if (diverged && (scope == Scope::work_group || !barrier)) {
        debugger::remark(
            "in kernel " + launch_.kernel->kernel->display_name + ", only part of a " +
            (scope == Scope::work_group ? "work-group" : "sub-group") + " reached a " +
            (barrier ? "barrier" : "collective function") +
            ". The executor went on with that part; the device may hang or give other results.");
    }
}

bool WorkGroup::release(std::span<Item> items, Scope scope) {
    // Items at a barrier are waiting for any that are still exchanging values, so those go first.
    Item* first = nullptr;
    for (Item& item : items) {
        if (item.state == State::waiting && item.call->scope == scope &&
            (first == nullptr || (first->call->operation == Collective::barrier &&
                                  item.call->operation != Collective::barrier))) {
            first = &item;
        }
    }
    if (first == nullptr) {
        return false;
    }
    const bool barrier = first->call->operation == Collective::barrier;
    size_t present = 0;
    members_.clear();
    for (Item& item : items) {
        const bool joins = item.state == State::waiting && item.call->scope == scope &&
                           (item.call == first->call || barrier);
        if (joins) {
            item.state = State::ready;
            present += item.meeting == first->meeting ? 1 : 0;
            item.contribution.operand = scope == Scope::work_group && !barrier
                                            ? position_of(item.contribution.operand)
                                            : item.contribution.operand;
        }
        if (!barrier) {
            members_.push_back(joins ? item.contribution : Contribution{});
        }
    }
    announce(items, scope, *first, present);
    resolve_collective(*first->call, members_, ids_.max_sub_group_size);
    return true;
}

} // namespace offload::agent
