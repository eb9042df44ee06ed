// A trial runs a launch on several threads, on the guess that its work-groups have nothing to do
// with each other and that there is nothing to find. If the guess proves wrong, all that it wrote
// is undone and the launch runs on one thread. So findings never depend on the threads.
#pragma once

#include "server/engine/checks/areas.h"
#include "server/engine/memory/word_marks.h"

#include <atomic>
#include <set>

namespace offload::agent::checks {

/// What a trial's threads have in common.
class Trial {
public:
    enum class Failure : uint8_t {
        none,
        unexpected_write, ///< Another trial may do, with what `written` then has.
        for_now,
        for_good, ///< For this kernel.
    };

    /// Only the storage in `written` has a footprint, which keeps most reads as cheap as ever.
    Trial(CommandPointer launch, size_t runners, std::set<const Storage*>& written)
        : launch_(std::move(launch)), runners_(runners), written_(written) {}

    /// Once all threads have stopped. Undoes their writes if it has failed.
    Failure conclude(bool complete);

private:
    friend class Share;
    struct Known {
        Storage::Horizon horizon{};
        Span span; ///< In the host's memory.
        std::optional<Footprint> footprint;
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
class Share {
public:
    Share(Trial& trial, size_t runner, Order& order)
        : trial_(trial), runner_(runner), order_(order), epochs_(order) {}

    /// Readies a buffer's area, in place of Storage::open_for.
    Storage::Horizon open(Area& area);
    /// Before an access to a buffer. It can give up.
    void touch(const Area& area, Span span, AccessKind kind);
    /// Before an atomic operation on a buffer. It can give up.
    void count_atomic(AtomicKind kind, MemoryScope scope);
    /// Where to add to a word of an area that has a footprint. It can give up.
    uint32_t* counter(const Area& area, uint64_t offset) {
        uint32_t* own = area.footprint->counter(runner_, offset);
        if (own == nullptr) {
            give_up();
        }
        return own;
    }
    void start_group(uint64_t group);
    /// To hold while the history of a line at this offset of any storage is changed.
    [[nodiscard]] std::mutex& mutex_for(uint64_t offset) const {
        return trial_.stripes_[offset / line % trial_.stripes_.size()].mutex;
    }
    /// It does not return.
    void give_up(Trial::Failure failure = Trial::Failure::for_good);
    RunnerEpochs& epochs() { return epochs_; }

    static constexpr uint64_t line = 64;

private:
    Trial& trial_;
    size_t runner_;
    Order& order_;
    RunnerEpochs epochs_;
    int64_t atomics_left_ = 0;
    bool lost_ = false; ///< It gives up at its next chance.
};

} // namespace offload::agent::checks
