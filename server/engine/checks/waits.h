#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

/// Handles work-items that wait in a loop, such as `while (atomic_load(flag) == 0) {}`.
///
/// The work-items of a group run one at a time, so such a loop would keep the one that sets the
/// flag from running. A work-item that keeps polling the same addresses therefore yields to the
/// others. It is a deadlock if all of them keep coming back in the same state, or if nothing
/// changes for a long time.
class Waits {
public:
    /// `patience` is how much CPU time may pass without progress. A loop that counts its rounds is
    /// never in the same state twice, so only this limit ends it.
    Waits(Areas& areas, Findings& findings, std::chrono::milliseconds patience)
        : areas_(areas), findings_(findings), patience_(patience) {}

    /// Call this before an atomic operation. If the operation changes memory, that counts as
    /// progress.
    void note_atomic(const void* address, uint64_t size);
    void note_barrier() { repeats_ = 0; }
    void note_progress();
    /// A waiting loop has read a value on which its end depends.
    void note_decider(uint64_t value);
    /// A waiting loop goes round again.
    void note_round(size_t item);
    /// A loop that will end by its own count has come closer to that.
    void note_step() { idle_ = {}; }
    /// Like note_step, for a counted loop inside a waiting loop. A short one is only a pause
    /// between two polls, and does not count as progress.
    void note_step_in_wait(size_t item);
    /// Counts a poll of `address`, and returns whether the running work-item should yield.
    bool poll(uintptr_t address);
    /// Call this after the work-item has yielded. If the wait cannot end, it reports a deadlock and
    /// returns true. `same_state` says that the work-item's stack is as it was at its last yield.
    bool is_stuck(uintptr_t address, uint32_t site, bool same_state, size_t items);

private:
    using Seconds = std::chrono::duration<double>;

    /// The least and the greatest of some numbers. They are a cheap way to tell whether two sets
    /// differ.
    struct Extremes {
        uint64_t least = UINT64_MAX;
        uint64_t greatest = 0;

        void add(uint64_t number) {
            least = std::min(least, number);
            greatest = std::max(greatest, number);
        }
        bool operator==(const Extremes&) const = default;
    };
    /// The addresses and the deciding values that a fixed number of polls in a row have read.
    struct Window {
        Extremes addresses;
        Extremes deciders;
    };

    void settle_atomic();
    void report(const Area& area, uintptr_t address, uint32_t site);

    Areas& areas_;
    Findings& findings_;
    Seconds patience_;
    const void* atomic_ = nullptr;
    uint64_t atomic_size_ = 0;
    uint64_t atomic_before_ = 0;
    uint32_t polls_ = 0;
    Window window_;
    std::optional<Window> previous_window_;
    uint64_t repeats_ = 0;
    /// For each work-item, its steps in this round of its wait.
    std::vector<uint64_t> steps_in_round_;
    Seconds idle_{};
    Seconds last_turn_{};
};

} // namespace offload::engine
