#pragma once

#include "server/engine/context/run.h"

#include <chrono>

namespace offload::engine {

/// Whether only some of its groups are analysed.
bool is_sampled(const Run& run);

/// Chooses the next work-group of a launch, and the copy of the kernel that runs it.
///
/// Groups run in order in the copy that gdb knows. Where that takes long, the groups that can stop
/// go first, and the rest run in the fast copy. So do the groups that a sample leaves out.
class Schedule {
public:
    struct Turn {
        uint64_t group = 0;
        const LoadedKernel* kernel = nullptr;
    };

    Schedule(const Run& run, DebuggerState& state);
    std::optional<Turn> next();

private:
    [[nodiscard]] std::optional<uint64_t> group_of(const Size3& global_id) const;
    [[nodiscard]] bool has_run(uint64_t group) const;
    /// The first group still to run that can stop.
    [[nodiscard]] std::optional<uint64_t> next_of_interest() const;
    [[nodiscard]] bool is_in_sample(uint64_t group) const;
    const LoadedKernel* fast_copy();

    const Run& run_;
    DebuggerState& state_;
    Size3 counts_;
    bool may_hurry_;
    bool sampled_;
    std::chrono::nanoseconds deadline_{};
    std::optional<const LoadedKernel*> fast_;
};

} // namespace offload::engine
