#include "server/engine/executor/schedule.h"

#include "server/base/thread_time.h"

#include <algorithm>

namespace offload::engine {

namespace {
/// A launch runs in order for this long, which the user does not notice, before a group that can
/// stop goes ahead of the others.
constexpr std::chrono::milliseconds patience_for_order(40);
/// A launch runs this long before it turns to the fast copy, which takes about as long to compile.
constexpr std::chrono::milliseconds patience_for_fast_copy(250);
} // namespace

bool is_sampled(const Run& run) {
    const Settings& settings = run.context.settings;
    // Groups that wait for each other cannot be checked apart.
    return settings.analyses() && settings.sample_groups != 0 &&
           settings.sample_groups < volume(run.launch.range.groups()) && !run.kernel.is_wanted() &&
           (settings.traces || !run.kernel.kernel->uses_atomic_or_volatile_result) &&
           run.kernel.module->fast_copy(run.kernel) != nullptr;
}

Schedule::Schedule(const Run& run, DebuggerState& state)
    : run_(run), state_(state), counts_(run.launch.range.groups()),
      may_hurry_(!run.context.settings.analyses() && run.context.observers.empty()),
      sampled_(is_sampled(run)) {
    state_.next_group = 0;
    state_.early_group_count = 0;
    started_at_ = may_hurry_ ? thread_time() : started_at_;
}

std::optional<uint64_t> Schedule::group_of(const Size3& global_id) const {
    const Range& range = run_.launch.range;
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
    const Interest& interest = run_.kernel.state->interest;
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

/// The sample is spread evenly and includes the first and the last group, where most mistakes are.
bool Schedule::is_in_sample(uint64_t group) const {
    const __uint128_t steps = run_.context.settings.sample_groups - 1;
    const uint64_t last = volume(counts_) - 1;
    return group == 0 || group * steps / last != (group - 1) * steps / last;
}

const LoadedKernel* Schedule::fast_copy() {
    if (!fast_) {
        fast_ = run_.kernel.module->fast_copy(run_.kernel);
    }
    return *fast_ != nullptr ? *fast_ : &run_.kernel;
}

Schedule::Turn Schedule::repeat(bool is_early) {
    while (has_run(state_.next_group)) {
        ++state_.next_group;
    }
    return {is_early ? state_.early_groups.at(state_.early_group_count++) : state_.next_group++,
            &run_.kernel};
}

std::optional<Schedule::Turn> Schedule::next() {
    while (has_run(state_.next_group)) {
        ++state_.next_group;
    }
    if (state_.next_group >= volume(counts_)) {
        return std::nullopt;
    }
    if (sampled_ && !is_in_sample(state_.next_group)) {
        return Turn{state_.next_group++, fast_copy()};
    }
    if (!may_hurry_ || run_.kernel.state->interest.extent == Interest::Extent::all) {
        return Turn{state_.next_group++, &run_.kernel};
    }
    const std::optional<uint64_t> wanted = next_of_interest();
    const std::chrono::nanoseconds spent =
        fast_ ? patience_for_fast_copy : thread_time() - started_at_;
    if (wanted == state_.next_group || spent < patience_for_order) {
        return Turn{state_.next_group++, &run_.kernel};
    }
    // A kernel that looks at what other groups have done may count on their order.
    if (wanted && !run_.kernel.kernel->uses_atomic_or_volatile_result &&
        state_.early_group_count < state_.early_groups.size()) {
        run_.note("to save time, the work-group that you asked for runs ahead of some "
                  "before it. They run when you continue.");
        return Turn{state_.early_groups.at(state_.early_group_count++) = *wanted, &run_.kernel};
    }
    return Turn{state_.next_group++, spent < patience_for_fast_copy ? &run_.kernel : fast_copy()};
}

} // namespace offload::engine
