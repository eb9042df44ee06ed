// A parallel run checks a launch on several threads. It guesses that the work-groups are
// independent and that there is nothing to report. If the guess proves wrong, all that it wrote is
// undone and the launch runs again on one thread. So findings never depend on the threads' timing.
//
// Undoing needs word marks (see word_marks.h), which slow accesses down, so only written buffers
// have them. The first attempt expects no buffer to be written. For `c[i] = a[i] + b[i]`, it stops
// at the first write to `c`, and a second attempt with marks for `c` runs to the end.
#pragma once

#include "server/engine/checks/areas.h"
#include "server/engine/memory/word_marks.h"

#include <atomic>
#include <set>

namespace offload::engine {

/// The state that the threads of one attempt share.
class ParallelRun {
public:
    enum class Failure : uint8_t {
        none,
        /// A buffer without marks was written. It has been added to `written` for the next attempt.
        unexpected_write,
        this_launch, ///< This launch must run on one thread.
        this_kernel, ///< All launches of this kernel must run on one thread.
    };

    /// What the attempts at one launch share.
    struct Lessons {
        /// Only this storage gets marks, so reads of the rest cost nothing extra.
        std::set<const Storage*> written;
        /// A shadow up to this size is searched for unwritten bytes before the launch. If there are
        /// none, a vector copy need not look at it.
        uint64_t most_bytes_to_search = 0;
        std::map<const Storage*, bool> has_no_unwritten_bytes;
    };

    ParallelRun(CommandPointer launch, size_t runners, Lessons& lessons, SparePages& spares)
        : launch_(std::move(launch)), runners_(runners), lessons_(lessons), spares_(spares) {}

    /// Call this after all threads have stopped. It undoes their writes if the attempt has failed.
    /// `complete` says that all groups ran, and were checked exactly.
    Failure conclude(bool complete);

private:
    friend class ParallelPart;
    struct Known {
        Storage::StampLimits limits{};
        Span span; ///< The addresses at which the launch sees the storage.
        std::optional<WordMarks> marks;
    };
    struct alignas(64) Stripe {
        std::mutex mutex;
    };

    void fail(Failure failure) { failure_ = std::max(failure_, failure); }

    CommandPointer launch_;
    size_t runners_;
    Lessons& lessons_;
    SparePages& spares_;
    std::mutex mutex_;
    std::map<const Storage*, Known> known_;
    Failure failure_ = Failure::none;
    std::set<const Storage*> unexpected_;
    std::array<Stripe, 256> stripes_;
};

/// One thread's part of a parallel run. A function that may abandon the run does not return when it
/// does so, and only a running work-item may call it.
class ParallelPart {
public:
    ParallelPart(ParallelRun& whole, size_t runner, Order& order)
        : whole_(whole), runner_(runner), order_(order), epochs_(order) {}

    /// Prepares a buffer's area. A parallel run calls this in place of Storage::open_for.
    Storage::StampLimits open(Area& area, bool checks_races);
    /// Call this before an access to a buffer. It may abandon the run.
    void touch(const Area& area, Span span, AccessKind kind);
    /// Call this before an atomic operation on a buffer. It may abandon the run.
    void count_atomic(AtomicKind kind, MemoryScope scope);
    /// Returns this thread's own sum for a word of an area with marks. It may abandon the run.
    uint32_t* counter(const Area& area, uint64_t offset) {
        uint32_t* own = area.marks->counter(runner_, offset);
        if (own == nullptr) {
            abandon();
        }
        return own;
    }
    void start_group(uint64_t group);
    /// The lock that protects the history of the `line` bytes around this offset, in any storage.
    [[nodiscard]] std::mutex& mutex_for(uint64_t offset) const {
        return whole_.stripes_[offset / line % whole_.stripes_.size()].mutex;
    }
    /// Ends the attempt as failed, and does not return.
    void abandon(ParallelRun::Failure failure = ParallelRun::Failure::this_kernel);
    RunnerEpochs& epochs() { return epochs_; }

    static constexpr uint64_t line = 64;

private:
    ParallelRun& whole_;
    size_t runner_;
    Order& order_;
    RunnerEpochs epochs_;
    int64_t atomics_left_ = 0;
    /// The attempt has failed, and this thread abandons it at its next access to a buffer.
    bool must_abandon_ = false;
};

} // namespace offload::engine
