// Keeps the latest accesses to each word of memory, for one launch.
#pragma once

#include "server/agent/openmp/races/clock.h"
#include "server/agent/openmp/races/spin_lock.h"

#include <array>
#include <functional>
#include <map>
#include <memory>

namespace offload::agent::openmp::races {

constexpr uint64_t word_bytes = 4;
constexpr unsigned site_bits = 22;

/// The record of one access to one word. It is empty if it has no bytes.
struct Stamp {
    Moment moment : track_bits + time_bits;
    uint64_t site : site_bits;   ///< Identifies the instruction.
    uint64_t bytes : word_bytes; ///< One bit for each byte of the word.
    uint64_t writes : 1;
    uint64_t is_atomic : 1;
};

struct WordStamps {
    std::array<Stamp, 4> slots;

    /// Stores `stamp`, and returns an earlier one that races with it, or an empty one. A read is
    /// preferred, because two writes race only if their values differ.
    template <typename IsOrdered> Stamp record(Stamp stamp, const IsOrdered& is_ordered) {
        Stamp rival{};
        Stamp* vacant = nullptr;
        for (Stamp& old : slots) {
            if ((old.bytes & stamp.bytes) != 0) {
                const bool conflicts =
                    (old.writes || stamp.writes) && !(old.is_atomic && stamp.is_atomic);
                const bool is_covered = (old.bytes & ~stamp.bytes) == 0 &&
                                        old.writes <= stamp.writes &&
                                        old.is_atomic >= stamp.is_atomic;
                if (old.moment == stamp.moment || is_ordered(old.moment)) {
                    old = is_covered ? Stamp{} : old;
                } else if (conflicts && (rival.bytes == 0 || !old.writes)) {
                    rival = old;
                }
            }
            vacant = vacant == nullptr && old.bytes == 0 ? &old : vacant;
        }
        (vacant != nullptr ? *vacant : least_useful(stamp)) = stamp;
        return rival;
    }

private:
    Stamp& least_useful(Stamp stamp);
};

class Stamps {
public:
    /// Pages are small, since a launch may touch only one word in each row of a matrix.
    static constexpr uint64_t page_bytes = 256;

    struct Page {
        SpinLock lock;
        std::array<WordStamps, page_bytes / word_bytes> words;

        WordStamps& at(uintptr_t address) { return words[address % page_bytes / word_bytes]; }
    };

    /// Returns null if the stamps already take too much memory.
    Page* page_for(uintptr_t address);
    /// Drops the stamps of memory that is about to have a new use.
    void forget(Span bytes);
    /// Visits the words in `bytes` that may have stamps, in the order of their addresses.
    void visit(Span bytes, const std::function<void(uintptr_t, WordStamps&)>& visitor);

private:
    SpinLock lock_;
    std::map<uintptr_t, std::unique_ptr<Page>> pages_;
};

} // namespace offload::agent::openmp::races
