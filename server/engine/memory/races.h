// Finds data races. Each access is compared with the stamps in its word's history. Two accesses
// race if at least one writes, they are not both atomic, and nothing orders them.
//
// An earlier access is ordered before the running work-item if it was made by that work-item, by
// its group or sub-group before a barrier, by a command that precedes the launch, or before a
// release that the work-item has acquired (see releases.h).
#pragma once

#include "server/engine/memory/history.h"
#include "server/engine/memory/order.h"
#include "server/engine/memory/releases.h"

namespace offload::engine {

struct Access {
    uint32_t item = 0;
    uint32_t site = 0;
    AccessKind kind = AccessKind::read;
    bool local = false;
    bool tolerates_atomics = false; ///< An atomic or volatile read.
    bool narrow = false;            ///< An atomic whose scope is the work-group.
    bool same_value = false;        ///< A write that changes nothing.
    uint32_t copier = 0;            ///< As in CheckState.

    /// The number in the access's stamp. A copy's accesses are not the work-item's own, since a
    /// device may give any of them to any work-item.
    [[nodiscard]] uint32_t author() const { return copier != 0 ? copier : item; }
};

/// Decides which accesses of one launch are ordered, with each other and with earlier commands. It
/// relies on each thread running one work-group after another.
class RaceDetector {
public:
    /// The detector keeps `state` up to date for checked code. `follows_atomics` is false if the
    /// kernel never uses an atomic's result, so that atomics cannot order anything. `epochs` is
    /// given in a parallel run, where the launch has begun already and this thread sees only some
    /// groups.
    RaceDetector(Order& order, CommandPointer launch, CheckState& state, bool follows_atomics,
                 RunnerEpochs* epochs = nullptr);

    /// `sub_groups` gives each work-item's sub-group.
    void start_group(const std::vector<uint32_t>& sub_groups);
    void skip_group();
    void barrier(uint32_t fence);
    void sub_group_barrier(uint32_t sub_group, uint32_t fence);
    void fence(uint32_t item, uint32_t fence, MemoryOrder order);
    /// Applies the ordering of an atomic operation, once its access is recorded.
    void synchronise(uint32_t item, uint64_t address, bool local, AtomicKind kind,
                     MemoryOrder order);

    /// Records the access, and returns an earlier one that races with it. Stamps below `settled`
    /// are known to be ordered before the launch. Those below `complete_before` may be forgotten.
    std::optional<Conflict> record(History& history, Span span, const Access& access, Stamp settled,
                                   Stamp complete_before = 0);
    /// Whether a wide atomic update of the word would neither race nor change its history. This
    /// holds only for a kernel that never uses an atomic's result.
    [[nodiscard]] bool repeats_update(History& history, uint64_t word, Stamp settled) const {
        const Stamp atomic = history.atomic(word);
        const History::Cell cell = history.word(word);
        return settled >= launch_->first_epoch && atomic >= settled && atomic < group_start_ &&
               (atomic & (stamp_shared | stamp_qualified)) == stamp_shared &&
               cell.write < settled && (cell.read & ~History::flag) < settled;
    }
    [[nodiscard]] const Order& order() const { return order_; }
    [[nodiscard]] bool is_exact() const { return !releases_.overflowed(); }
    [[nodiscard]] Stamp group_start() const { return group_start_; }

private:
    struct Item {
        BySpace fenced{};
        Stamp synchronised = 0; ///< The epoch of its last acquire or sub-group barrier.
        Releases::Knowledge known;
        /// What its relaxed atomics have seen. Its next fence or barrier acquires this.
        Releases::Knowledge seen_relaxed;
    };

    Stamp advance() {
        return state_.epoch = epochs_ != nullptr ? epochs_->advance() : order_.advance();
    }
    void publish();
    void learn(Item& item, const Releases::Knowledge& knowledge);
    [[nodiscard]] bool is_ordered(Stamp stamp, const Access& access) const;
    /// Finds a race with the stamp's own access, or with the others that a shared stamp stands for.
    [[nodiscard]] std::optional<Conflict> conflict(Stamp stamp, AccessKind kind,
                                                   const Access& access) const;
    [[nodiscard]] Stamp stamp_for(const Access& access) const;
    [[nodiscard]] Stamp joined(Stamp kept, const Access& access) const;
    std::optional<Conflict> record_write(History::Cell cell, const Access& access);
    std::optional<Conflict> record_cell(History& history, uint64_t word, History::Cell cell,
                                        const Access& access);
    std::optional<Conflict> record_word(History& history, Span span, const Access& access,
                                        Stamp complete_before);

    Order& order_;
    CommandPointer launch_;
    CheckState& state_;
    bool follows_atomics_;
    RunnerEpochs* epochs_;
    Stamp settled_ = 0;
    Stamp group_start_ = 0;
    BySpace fenced_{};
    std::vector<uint32_t> sub_groups_;
    std::vector<BySpace> sub_group_fenced_;
    std::vector<Item> items_;
    bool items_used_ = false;
    Releases releases_;
    Releases::Knowledge group_known_;
    /// The last epoch of another command that was looked up, and whether it precedes the launch.
    mutable std::pair<Stamp, bool> last_answer_{0, true};
};

} // namespace offload::engine
