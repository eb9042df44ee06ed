// A trial runs a launch on several threads, on the guess that its work-groups have nothing to do
// with each other and that there is nothing to find. If the guess proves wrong, all that it wrote
// is undone and the launch runs on one thread. So findings never depend on the threads.
#pragma once

#include "server/engine/checks/areas.h"
#include "server/engine/memory/word_marks.h"

#include <atomic>
#include <set>

namespace offload::engine {

/// What a trial's threads have in common.
class ParallelRun {
public:
    enum class Failure : uint8_t {
        none,
        unexpected_write, ///< Another trial may do, with what `written` then has.
        for_now,
        for_good, ///< For this kernel.
    };

    /// Only the storage in `written` has a marks, which keeps most reads as cheap as ever.
    ParallelRun(CommandPointer launch, size_t runners, std::set<const Storage*>& written)
        : launch_(std::move(launch)), runners_(runners), written_(written) {}

    /// Once all threads have stopped. Undoes their writes if it has failed.
    Failure conclude(bool complete);

private:
    friend class ParallelPart;
    struct Known {
        Storage::Horizon horizon{};
        Span span; ///< In the host's memory.
        std::optional<WordMarks> marks;
    };
    struct alignas(64) Stripe {
        std::mutex mutex;
    };

    void fail(Failure failure) { failure_ = std::max(failure_, failure); }

    CommandPointer launch_;
    size_t runners_;
    std::set<const Storage*>& written_;
    std::mutex mutex_;
    std::map<const Storage*, Known> known_;
    Failure failure_ = Failure::none;
    std::set<const Storage*> unexpected_;
    std::array<Stripe, 256> stripes_;
};

/// One thread's part in a trial. Only a work-item may call what can give up.
class ParallelPart {
public:
    ParallelPart(ParallelRun& whole, size_t runner, Order& order)
        : whole_(whole), runner_(runner), order_(order), epochs_(order) {}

    /// Readies a buffer's area, in place of Storage::open_for.
    Storage::Horizon open(Area& area, bool checks_races);
    /// Before an access to a buffer. It can give up.
    void touch(const Area& area, Span span, AccessKind kind);
    /// Before an atomic operation on a buffer. It can give up.
    void count_atomic(AtomicKind kind, MemoryScope scope);
    /// Where to add to a word of an area that has a marks. It can give up.
    uint32_t* counter(const Area& area, uint64_t offset) {
        uint32_t* own = area.marks->counter(runner_, offset);
        if (own == nullptr) {
            abandon();
        }
        return own;
    }
    void start_group(uint64_t group);
    /// To hold while the history of a line at this offset of any storage is changed.
    [[nodiscard]] std::mutex& mutex_for(uint64_t offset) const {
        return whole_.stripes_[offset / line % whole_.stripes_.size()].mutex;
    }
    /// It does not return.
    void abandon(ParallelRun::Failure failure = ParallelRun::Failure::for_good);
    RunnerEpochs& epochs() { return epochs_; }

    static constexpr uint64_t line = 64;

private:
    ParallelRun& whole_;
    size_t runner_;
    Order& order_;
    RunnerEpochs epochs_;
    int64_t atomics_left_ = 0;
    bool lost_ = false; ///< It gives up at its next chance.
};

} // namespace offload::engine
