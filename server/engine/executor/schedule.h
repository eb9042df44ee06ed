#pragma once

#include "server/engine/context/run.h"

#include <chrono>

namespace offload::engine {

/// Whether only a sample of the launch's groups is analysed.
bool is_sampled(const Run& run);

/// Chooses the next work-group of a launch, and the copy of the kernel that runs it.
///
/// Groups run in order, in the unoptimised copy that gdb can stop in. If that takes long, the
/// groups in which a breakpoint can stop go first, and the rest run in the fast copy. The groups
/// that a sample leaves out also run in the fast copy.
class Schedule {
public:
    struct Turn {
        uint64_t group = 0;
        const LoadedKernel* kernel = nullptr;
    };

    Schedule(const Run& run, DebuggerState& state);
    std::optional<Turn> next();
    /// For a launch that runs again: the next group in order, or the next that ran out of turn.
    Turn repeat(bool is_early);

private:
    [[nodiscard]] std::optional<uint64_t> group_of(const Size3& global_id) const;
    [[nodiscard]] bool has_run(uint64_t group) const;
    /// The first group that has not run yet, and in which a breakpoint can stop.
    [[nodiscard]] std::optional<uint64_t> next_of_interest() const;
    [[nodiscard]] bool is_in_sample(uint64_t group) const;
    const LoadedKernel* fast_copy();

    const Run& run_;
    DebuggerState& state_;
    Size3 counts_;
    bool may_hurry_;
    bool sampled_;
    std::chrono::nanoseconds started_at_{};
    std::optional<const LoadedKernel*> fast_;
};

} // namespace offload::engine
