#pragma once

#include "server/agent/checks/kernel/findings.h"

namespace offload::agent::checks {

/// Notices work-items that poll memory, lets the others run, and finds out when nobody will ever
/// change what they poll.
class Waits {
public:
    Waits(Areas& areas, Findings& findings) : areas_(areas), findings_(findings) {}

    /// Before an atomic operation.
    void note_atomic(const void* address, uint64_t size);
    void note_barrier() { repeats_ = 0; }
    void note_progress();
    /// Returns whether the running work-item should yield.
    bool poll(uintptr_t address);
    /// After it has. Returns true, having reported it, if the wait cannot end.
    bool is_stuck(uintptr_t address, uint32_t site, bool same_state, size_t items);

private:
    using Seconds = std::chrono::duration<double>;

    void settle_atomic();
    void report(const Area& area, uintptr_t address, uint32_t site);

    Areas& areas_;
    Findings& findings_;
    const void* atomic_ = nullptr;
    uint64_t atomic_size_ = 0;
    uint64_t atomic_before_ = 0;
    uint32_t polls_ = 0;
    Span window_{UINT64_MAX, 0}; ///< The addresses of the latest polls.
    std::optional<Span> previous_window_;
    uint64_t repeats_ = 0;
    std::optional<Seconds> idle_since_;
};

} // namespace offload::agent::checks
