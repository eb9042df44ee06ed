#include "server/engine/executor/schedule.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/debugger.h"
#include "server/base/thread_time.h"
#include "server/engine/executor/work_group.h"

#include <algorithm>

namespace offload::agent {

namespace {
/// About what it takes to compile the fast copy.
constexpr std::chrono::milliseconds patience(250);
} // namespace

bool is_sampled(const Launch& launch) {
    const Size3 groups = group_count(launch.range);
    const uint64_t sample = analysis().sample_groups;
    // Groups that wait for each other cannot be checked apart.
    return launch.observer && sample != 0 && sample < groups[0] * groups[1] * groups[2] &&
           !launch.kernel->wanted() &&
           (analysis().traces || !launch.kernel->kernel->uses_atomic_or_volatile_result) &&
           launch.kernel->program->fast_copy(launch.kernel->index) != nullptr;
}

Schedule::Schedule(const Launch& launch)
    : launch_(launch), state_(debugger::state()), counts_(group_count(launch.range)),
      may_hurry_(!launch.observer), sampled_(is_sampled(launch)) {
    state_.next_group = 0;
    state_.early_group_count = 0;
    deadline_ = may_hurry_ ? thread_time() + patience : deadline_;
}

std::optional<uint64_t> Schedule::group_of(const Size3& global_id) const {
    const Range& range = launch_.range;
    Size3 group{};
    for (size_t axis = 0; axis < group.size(); ++axis) {
        if (global_id[axis] - range.offset[axis] >= range.global[axis]) {
            return std::nullopt;
        }
        group[axis] = (global_id[axis] - range.offset[axis]) / range.local[axis];
    }
    return flatten(group, counts_);
}

bool Schedule::has_run(uint64_t group) const {
    return group < state_.next_group ||
           std::ranges::count(std::span(state_.early_groups).first(state_.early_group_count),
                              group) > 0;
}

std::optional<uint64_t> Schedule::next_of_interest() const {
    const Interest& interest = launch_.kernel->state->interest;
    std::optional<uint64_t> first;
    const auto consider = [&](const Size3& global_id) {
        if (const auto group = group_of(global_id); group && !has_run(*group)) {
            first = std::min(first.value_or(UINT64_MAX), *group);
        }
    };
    std::for_each_n(interest.items.begin(), interest.count, consider);
    if (state_.seeks) {
        consider(state_.sought);
    }
    return first;
}

/// The sample is spread evenly from the first group to the last, where most mistakes are.
bool Schedule::is_in_sample(uint64_t group) const {
    const __uint128_t steps = analysis().sample_groups - 1;
    const uint64_t last = (counts_[0] * counts_[1] * counts_[2]) - 1;
    return group == 0 || group * steps / last != (group - 1) * steps / last;
}

const Program::Slot* Schedule::fast_copy() {
    if (!fast_) {
        fast_ = launch_.kernel->program->fast_copy(launch_.kernel->index);
    }
    return *fast_ != nullptr ? *fast_ : launch_.kernel;
}

std::optional<Schedule::Turn> Schedule::next() {
    while (has_run(state_.next_group)) {
        ++state_.next_group;
    }
    if (state_.next_group >= counts_[0] * counts_[1] * counts_[2]) {
        return std::nullopt;
    }
    if (sampled_ && !is_in_sample(state_.next_group)) {
        return Turn{state_.next_group++, fast_copy()};
    }
    if (!may_hurry_ || launch_.kernel->state->interest.extent == Interest::Extent::all) {
        return Turn{state_.next_group++, launch_.kernel};
    }
    const std::optional<uint64_t> wanted = next_of_interest();
    if (wanted == state_.next_group || (!fast_ && thread_time() < deadline_)) {
        return Turn{state_.next_group++, launch_.kernel};
    }
    // A kernel that looks at what other groups have done may count on their order.
    if (wanted && !launch_.kernel->kernel->uses_atomic_or_volatile_result &&
        state_.early_group_count < state_.early_groups.size()) {
        debugger::remark("to save time, the work-group that you asked for runs ahead of some "
                         "before it. They run when you continue.");
        return Turn{state_.early_groups.at(state_.early_group_count++) = *wanted, launch_.kernel};
    }
    return Turn{state_.next_group++, fast_copy()};
}

} // namespace offload::agent
