#include "server/agent/openmp/races/task.h"

#include "server/agent/page_watch/instruction.h"

#include <utility>

namespace offload::agent::openmp::races {

namespace {

/// Whether the code at `pc` fetches a counter and a bound from its frame and then branches. An
/// optimiser may read a loop's bound anywhere, but unoptimised code does so like this, between
/// one iteration and the next.
bool is_loop_test(uintptr_t pc) {
    constexpr int longest = 5;
    for (int count = 0; count < longest; ++count) {
        const auto instruction = page_watch::Instruction::decode(reinterpret_cast<void*>(pc), pc);
        if (!instruction || instruction->is_branch() || instruction->writes() ||
            (count < 2 && !(instruction->reads() && instruction->is_in_frame()))) {
            return false;
        }
        if (instruction->is_conditional_jump()) {
            return true;
        }
        pc = instruction->next();
    }
    return false;
}

/// The team of a task that runs alone.
std::shared_ptr<Team> team_of_one(std::shared_ptr<Launch> launch, std::shared_ptr<Team> outer,
                                  bool limits_to_one) {
    auto team = std::make_shared<Team>();
    team->launch = std::move(launch);
    team->outer = std::move(outer);
    team->asked_size = 1;
    team->limits_to_one = limits_to_one;
    return team;
}

} // namespace

Channel& Channels::at(uintptr_t address) {
    const std::scoped_lock lock(lock_);
    return channels_[address];
}

Channel* Channels::find(uintptr_t address) {
    const std::scoped_lock lock(lock_);
    const auto found = channels_.find(address);
    return found != channels_.end() ? &found->second : nullptr;
}

Task::Task(std::shared_ptr<Launch> launch, bool limits_to_one, uintptr_t frame)
    : team_(team_of_one(std::move(launch), nullptr, limits_to_one)) {
    start(frame);
}

Task::Task(const std::shared_ptr<Team>& team, Task& forker, uintptr_t frame)
    : default_threads(forker.default_threads), forker_(&forker),
      team_(team->is_league ? team_of_one(team->launch, team, team->limits_to_one) : team),
      league_(team->is_league ? team : nullptr), clock_(team->start) {
    start(frame);
}

Task::Task(const Assignment& assignment, uintptr_t frame)
    : team_(assignment.team), assignment_(&assignment), clock_(assignment.start),
      phase_(assignment.phase) {
    if (assignment.group) {
        groups_.push_back(assignment.group);
    }
    start(frame);
    await_in(*assignment.siblings, assignment.dependences);
    if (assignment.is_undeferred) {
        learn_thread_number();
    }
}

void Task::start(uintptr_t frame) {
    const bool nests = suspended_ != nullptr && &suspended_->launch() == &launch();
    if (suspended_ != nullptr) {
        suspended_->settle();
    }
    runner_ = nests ? suspended_->runner_ : launch().watch.own_runner();
    depth_ = nests ? suspended_->depth_ + 1 : 0;
    frame_ = frame;
    running_ = this;
    if (runner_ != nullptr) {
        launch().watch.forget_stack(*runner_, frame);
    }
    advance();
}

Task::~Task() {
    end_loop();
    if (assignment_ != nullptr) {
        finish_explicit();
    } else if (league_ || forker_ == nullptr) {
        join(*team_);
    }
    arrive_at(league_ ? league_->arrivals[0] : team_->arrivals[phase_]);
    if (runner_ != nullptr) {
        launch().watch.forget_stack(*runner_, frame_);
    }
    running_ = suspended_;
}

void Task::finish_explicit() {
    Children& siblings = *assignment_->siblings;
    release(siblings.finished);
    for (const Dependence& dependence : assignment_->dependences) {
        release(siblings.with_dependences);
        release(
            dependence.is_on_all_memory
                ? siblings.on_all_memory
                : (dependence.writes ? siblings.writers : siblings.readers).at(dependence.address));
    }
    if (assignment_->group) {
        release(*assignment_->group);
    }
    if (reduces_) {
        release(launch().reducers);
    }
    if (knows_its_thread_) {
        release(launch().locks.at(reinterpret_cast<uintptr_t>(runner_)));
        if (depth_ > 0) {
            suspended_->clock_.merge(clock_);
        }
    }
}

void Task::advance() {
    if (runner_ != nullptr) {
        now_ = launch().watch.next_moment(*runner_, depth_);
        clock_.add({now_, now_ + 1});
    }
}

void Task::settle() {
    if (runner_ != nullptr) {
        launch().watch.settle(*runner_);
    }
}

void Task::access(const Access& access) {
    settle();
    if (loop_.is_active && access.bytes.begin == loop_.bound) {
        if (loop_.share == Share::chunk ? access.writes
                                        : access.pc == loop_.test || is_loop_test(access.pc)) {
            loop_.test = access.pc;
            next_share();
        }
    } else if (runner_ != nullptr && !is_muted) {
        launch().watch.check(*runner_, *this, now_, access);
    }
}

/// Whether another thread that ran one of this task's iterations would use other memory instead.
bool Task::owns(uintptr_t address) const {
    return knows_its_thread_ || (league_ && team_->knows_its_number) || runner_ == nullptr ||
           (runner_->has_on_stack(address) && address < frame_) ||
           launch().watch.is_in_block(address);
}

Relation Task::relation_to(Moment earlier, uintptr_t address) const {
    if (clock_.knows(earlier)) {
        return Relation::ordered;
    }
    Relation relation = Relation::unordered;
    for (const Task* task = this; task != nullptr; task = task->forker_) {
        if (task->loop_.is_active && task->loop_.earlier.knows(earlier)) {
            if (task->owns(address)) {
                return Relation::ordered;
            }
            relation = Relation::other_iteration;
        }
    }
    return relation;
}

/// Earlier iterations are included, since they may have prepared the thread's own memory.
void Task::publish(Clock& to) const {
    to.merge(clock_);
    for (const Task* task = this; task != nullptr; task = task->forker_) {
        if (task->loop_.is_active) {
            to.merge(task->loop_.earlier);
        }
    }
}

void Task::release(Channel& channel) {
    settle();
    {
        const std::scoped_lock lock(channel.lock);
        publish(channel.clock);
    }
    advance();
}

void Task::acquire(Channel& channel) {
    settle();
    const std::scoped_lock lock(channel.lock);
    clock_.merge(channel.clock);
}

void Task::acquire_for_thread(Channel& channel) {
    acquire(channel);
    if (loop_.is_active) {
        const std::scoped_lock lock(channel.lock);
        loop_.start.merge(channel.clock);
    }
}

std::shared_ptr<Team> Task::fork(bool is_league) {
    settle();
    auto team = std::make_shared<Team>();
    team->launch = team_->launch;
    team->outer = team_;
    team->is_league = is_league;
    team->limits_to_one = team_->limits_to_one || (is_league && thread_limit == 1);
    const uint64_t threads = asked_threads != 0 ? asked_threads : default_threads;
    team->asked_size = is_league ? asked_teams : team_->limits_to_one ? 1 : threads;
    asked_threads = 0;
    team->start = clock_;
    advance();
    return team;
}

void Task::join(Team& team) {
    for (Channel& arrivals : team.arrivals) {
        acquire(arrivals);
    }
    team.taskloops.clear();
}

void Task::arrive_at_barrier() {
    // A cancelled loop has no end of its own.
    if (!league_) {
        end_loop();
    }
    arrive_at(team_->arrivals[phase_]);
}

/// This is `release` without the earlier iterations of outer loops, which a barrier does not order.
void Task::arrive_at(Channel& barrier) {
    settle();
    {
        const std::scoped_lock lock(barrier.lock);
        barrier.clock.merge(clock_);
    }
    advance();
}

void Task::leave_barrier() {
    acquire(team_->arrivals[phase_]);
    acquire(launch().events);
    phase_ ^= 1;
}

void Task::begin_loop(Share share, uintptr_t bound) {
    end_loop();
    loop_.is_active = true;
    loop_.share = share;
    loop_.bound = bound;
    loop_.start = clock_;
    advance();
}

void Task::next_share() {
    settle();
    loop_.earlier.merge(clock_);
    clock_ = loop_.start;
    advance();
}

/// A thread's iterations are ordered before its next loop's, as two static schedules promise.
void Task::end_loop() {
    if (std::exchange(loop_.is_active, false)) {
        clock_.merge(loop_.earlier);
        loop_.earlier.clear();
    }
}

void Task::learn_thread_number() {
    if (knows_its_thread_.exchange(true) || assignment_ == nullptr) {
        return;
    }
    acquire(launch().locks.at(reinterpret_cast<uintptr_t>(runner_)));
    if (depth_ > 0) {
        suspended_->publish(clock_);
    }
}

void Task::learn_ancestors_numbers() {
    learn_thread_number();
    for (Task* task = forker_; task != nullptr; task = task->forker_) {
        task->knows_its_thread_ = true;
    }
}

void Task::learn_team_number() {
    for (Team* team = team_.get(); team != nullptr; team = team->outer.get()) {
        team->knows_its_number = true;
    }
}

void Task::take_ticket() {
    if (!loop_.is_active && assignment_ == nullptr) {
        knows_its_thread_ = true;
    }
}

std::unique_ptr<Assignment> Task::assign(bool is_final) {
    if (!children_) {
        children_ = std::make_shared<Children>();
    }
    const bool is_included = assignment_ != nullptr && assignment_->is_final;
    return std::make_unique<Assignment>(
        Assignment{.team = team_,
                   .siblings = children_,
                   .group = groups_.empty() ? nullptr : groups_.back(),
                   .phase = phase_,
                   .is_undeferred = is_included || team_->asked_size == 1,
                   .is_final = is_final || is_included});
}

void Task::hand_over(Assignment& child) {
    settle();
    publish(child.start);
    advance();
}

void Task::await_children() {
    if (children_) {
        acquire(children_->finished);
    }
    acquire(launch().events);
}

void Task::await(const std::vector<Dependence>& dependences) {
    if (children_) {
        await_in(*children_, dependences);
    }
}

/// The runtime obeys dependences, so only the tasks that these must follow have finished yet.
void Task::await_in(Children& siblings, const std::vector<Dependence>& dependences) {
    for (const Dependence& dependence : dependences) {
        acquire(dependence.is_on_all_memory ? siblings.with_dependences : siblings.on_all_memory);
        acquire(siblings.writers.at(dependence.address));
        if (dependence.writes) {
            acquire(siblings.readers.at(dependence.address));
        }
        acquire(launch().events);
    }
}

void Task::begin_group() {
    groups_.push_back(std::make_shared<Channel>());
}

void Task::end_group() {
    if (!groups_.empty()) {
        acquire(*groups_.back());
        groups_.pop_back();
    }
    acquire(launch().events);
}

void Task::take_part_in_reduction() {
    reduces_ = true;
    acquire(launch().reducers);
}

} // namespace offload::agent::openmp::races
