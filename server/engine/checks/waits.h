#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

/// Notices work-items that poll memory, lets the others run, and finds out when nobody will ever
/// change what they poll.
class Waits {
public:
    /// A loop that counts its rounds is never in the same state twice, so only `patience` ends it.
    Waits(Areas& areas, Findings& findings, std::chrono::milliseconds patience)
        : areas_(areas), findings_(findings), patience_(patience) {}

    /// Before an atomic operation.
    void note_atomic(const void* address, uint64_t size);
    void note_barrier() { repeats_ = 0; }
    void note_progress();
    /// A waiting loop has read a value on which its end depends.
    void note_decider(uint64_t value);
    /// A waiting loop goes round again.
    void note_round(size_t item);
    /// A loop that will end by its own count has come closer to that.
    void note_step() { idle_ = {}; }
    /// The same inside a waiting loop, where it may be a mere pause between two looks.
    void note_step_in_wait(size_t item);
    /// Returns whether the running work-item should yield.
    bool poll(uintptr_t address);
    /// After it has. Returns true, having reported it, if the wait cannot end.
    bool is_stuck(uintptr_t address, uint32_t site, bool same_state, size_t items);

private:
    using Seconds = std::chrono::duration<double>;

    /// The least and the greatest of some numbers, which stand for the set of them.
    struct Extremes {
        uint64_t least = UINT64_MAX;
        uint64_t greatest = 0;

        void add(uint64_t number) {
            least = std::min(least, number);
            greatest = std::max(greatest, number);
        }
        bool operator==(const Extremes&) const = default;
    };
    /// What some polls in a row have looked at.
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
    std::vector<uint64_t> steps_in_round_; ///< By work-item.
    Seconds idle_{};
    Seconds last_turn_{};
};

} // namespace offload::engine
