#pragma once

#include "server/engine/executor/launch.h"

#include <chrono>

namespace offload::agent {

/// Whether only some of its groups are analysed.
bool is_sampled(const Launch& launch);

/// Chooses the next work-group of a launch, and the copy of the kernel that runs it.
///
/// Groups run in order in the copy that gdb knows. Where that takes long, the groups that can stop
/// go first, and the rest run in the fast copy. So do the groups that a sample leaves out.
class Schedule {
public:
    struct Turn {
        uint64_t group = 0;
        const Program::Slot* kernel = nullptr;
    };

    explicit Schedule(const Launch& launch);
    std::optional<Turn> next();

private:
    [[nodiscard]] std::optional<uint64_t> group_of(const Size3& global_id) const;
    [[nodiscard]] bool has_run(uint64_t group) const;
    /// The first group still to run that can stop.
    [[nodiscard]] std::optional<uint64_t> next_of_interest() const;
    [[nodiscard]] bool is_in_sample(uint64_t group) const;
    const Program::Slot* fast_copy();

    const Launch& launch_;
    DebuggerState& state_;
    Size3 counts_;
    bool may_hurry_;
    bool sampled_;
    std::chrono::nanoseconds deadline_{};
    std::optional<const Program::Slot*> fast_;
};

} // namespace offload::agent
