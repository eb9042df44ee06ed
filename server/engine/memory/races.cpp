#include "server/engine/memory/races.h"

#include <algorithm>

namespace offload::engine {

namespace {

void fence_spaces(BySpace& fenced, uint32_t flags, Stamp epoch) {
    fenced = {(flags & fence::global) != 0 ? epoch : fenced[0],
              (flags & fence::local) != 0 ? epoch : fenced[1]};
}

bool acquires(MemoryOrder order) {
    // Only an order that rules acquiring out does not count, because OpenCL 1.2 has no acquire
    // fence and its programs get by without one.
    return order != MemoryOrder::relaxed && order != MemoryOrder::release;
}

bool releases(MemoryOrder order) {
    return order == MemoryOrder::release || order == MemoryOrder::acquire_release ||
           order == MemoryOrder::sequential;
}

void keep_first(std::optional<Conflict>& kept, const std::optional<Conflict>& found) {
    kept = kept ? kept : found;
}

} // namespace

RaceDetector::RaceDetector(Order& order, CommandPointer launch, CheckState& state,
                           bool follows_atomics, RunnerEpochs* epochs)
    : order_(order), launch_(std::move(launch)), state_(state), follows_atomics_(follows_atomics),
      epochs_(epochs) {
    if (epochs_ == nullptr) {
        order_.begin(launch_);
    }
}

void RaceDetector::publish() {
    state_.fenced_from[0] = group_start_;
    state_.fenced_span[0] = fenced_[0] - group_start_;
    // Each group has local memory of its own.
    state_.fenced_from[1] = 0;
    state_.fenced_span[1] = fenced_[1];
}

void RaceDetector::start_group(const std::vector<uint32_t>& sub_groups) {
    group_start_ = advance();
    if (epochs_ == nullptr) {
        launch_->groups.add(group_start_);
    }
    fenced_ = {group_start_, group_start_};
    if (std::exchange(items_used_, false) || sub_groups_ != sub_groups) {
        sub_groups_ = sub_groups;
        items_.assign(sub_groups.size(), {});
        sub_group_fenced_.assign(sub_groups.back() + 1, {});
        group_known_.clear();
    }
    state_.concurrent_from = launch_->first_epoch;
    publish();
}

void RaceDetector::skip_group() {
    launch_->groups.add(advance());
}

void RaceDetector::barrier(uint32_t fence) {
    fence_spaces(fenced_, fence, advance());
    publish();
    for (size_t index = 0; items_used_ && index < items_.size(); ++index) {
        Releases::merge(group_known_, std::exchange(items_[index].known, {}));
        Releases::merge(group_known_, std::exchange(items_[index].seen_relaxed, {}));
    }
    if (!group_known_.empty()) {
        state_.concurrent_from = INT64_MAX;
    }
}

void RaceDetector::sub_group_barrier(uint32_t sub_group, uint32_t fence) {
    if ((fence & (fence::local | fence::global)) == 0) {
        return;
    }
    items_used_ = true;
    fence_spaces(sub_group_fenced_[sub_group], fence, advance());
    const auto [first, last] = std::ranges::equal_range(sub_groups_, sub_group);
    const std::span members(items_.begin() + (first - sub_groups_.begin()), last - first);
    Releases::Knowledge pooled;
    for (const Item& member : members) {
        Releases::merge(pooled, member.known);
        Releases::merge(pooled, member.seen_relaxed);
    }
    for (Item& member : members) {
        learn(member, pooled);
    }
}

void RaceDetector::learn(Item& item, const Releases::Knowledge& knowledge) {
    Releases::merge(item.known, knowledge);
    item.synchronised = state_.epoch;
    state_.concurrent_from = INT64_MAX;
}

void RaceDetector::fence(uint32_t item, uint32_t fence, MemoryOrder order) {
    if (!follows_atomics_) {
        return;
    }
    items_used_ = true;
    Item& self = items_[item];
    if (releases(order)) {
        fence_spaces(self.fenced, fence, advance());
    }
    if (acquires(order) && !self.seen_relaxed.empty()) {
        advance();
        learn(self, std::exchange(self.seen_relaxed, {}));
    }
}

void RaceDetector::synchronise(uint32_t item, uint64_t address, bool local, AtomicKind kind,
                               MemoryOrder order) {
    if (!follows_atomics_) {
        return;
    }
    const uint64_t variable = local ? ~(address + (group_start_ * 0x9e3779b9)) : address;
    Item& self = items_[item];
    if (kind != AtomicKind::store && releases_.was_released(variable)) {
        items_used_ = true;
        if (acquires(order)) {
            learn(self, {{variable, advance()}});
        } else {
            self.seen_relaxed[variable] = advance();
        }
    }
    if (kind == AtomicKind::load) {
        return;
    }
    Releases::Past past{
        group_start_, item, sub_groups_[item], self.fenced, sub_group_fenced_[sub_groups_[item]],
        fenced_};
    if (releases(order)) {
        past.of_item.fill(advance());
    }
    const bool has_past = past.of_item != BySpace{} || past.of_sub_group != BySpace{} ||
                          fenced_[local ? 1 : 0] > group_start_;
    if (has_past) {
        releases_.release(variable, past, self.known);
        releases_.release(variable, past, group_known_);
    }
}

bool RaceDetector::is_ordered(Stamp stamp, const Access& access) const {
    const size_t space = access.local ? 1 : 0;
    if (stamp < (access.local ? group_start_ : settled_)) {
        return true;
    }
    if (stamp < launch_->first_epoch) {
        if (last_answer_.first != stamp / one_epoch) {
            const CommandPointer earlier = order_.in_flight_at(stamp);
            last_answer_ = {stamp / one_epoch, !earlier || order_.precedes(*earlier, *launch_)};
        }
        return last_answer_.second;
    }
    const uint32_t sub_group =
        sub_groups_[std::min<size_t>(item_of(stamp), sub_groups_.size() - 1)];
    if (stamp >= group_start_ &&
        (stamp < fenced_[space] || item_of(stamp) == access.author() ||
         (sub_group == sub_groups_[access.item] && stamp < sub_group_fenced_[sub_group][space]))) {
        return true;
    }
    const auto covers = [&](const Releases::Knowledge& known) {
        return !known.empty() && releases_.covers(known, stamp, sub_group, access.local);
    };
    return items_used_ && (covers(items_[access.item].known) || covers(group_known_));
}

std::optional<Conflict> RaceDetector::conflict(Stamp stamp, AccessKind kind,
                                               const Access& access) const {
    if (!is_ordered(stamp, access)) {
        return Conflict{stamp, kind};
    }
    // The stamp is this work-item's own, but others share it. Their ids are not known, so any
    // synchronisation since then may have been with them, and counts as ordering them.
    if ((stamp & stamp_shared) != 0 && item_of(stamp) == access.author() &&
        stamp >= fenced_[access.local ? 1 : 0] && stamp >= items_[access.item].synchronised &&
        group_known_.empty()) {
        return Conflict{stamp, kind, 0, true};
    }
    return std::nullopt;
}

Stamp RaceDetector::stamp_for(const Access& access) const {
    const bool qualified =
        access.kind == AccessKind::atomic ? access.narrow : access.tolerates_atomics;
    return state_.epoch | (Stamp{access.author()} << stamp_item_shift) |
           (access.site <= max_stamped_site ? access.site << stamp_site_shift : 0) |
           (qualified ? stamp_qualified : 0);
}

/// Chooses the stamp to keep for a read or an atomic write. Of several concurrent accesses, the
/// first stays and is marked as shared: what races with any of them most likely races with the
/// first.
Stamp RaceDetector::joined(Stamp kept, const Access& access) const {
    const Stamp fresh = stamp_for(access);
    if (kept < launch_->first_epoch) {
        return fresh;
    }
    if (conflict(kept, access.kind, access)) {
        const bool stricter =
            access.kind == AccessKind::read && (kept & ~fresh & stamp_qualified) != 0;
        return (stricter ? fresh : kept) | stamp_shared;
    }
    return fresh;
}

std::optional<Conflict> RaceDetector::record_write(History::Cell cell, const Access& access) {
    std::optional<Conflict> found = conflict(cell.write, AccessKind::write, access);
    if (found && access.same_value) {
        // Storing the value that is there already is no race. Within a group the stamp becomes this
        // work-item's, so that it may read the value back.
        cell.write = cell.write >= group_start_ ? stamp_for(access) | stamp_shared : cell.write;
        return std::nullopt;
    }
    keep_first(found, conflict(cell.read & ~History::flag, AccessKind::read, access));
    cell.write = stamp_for(access);
    return found;
}

std::optional<Conflict> RaceDetector::record_cell(History& history, uint64_t word,
                                                  History::Cell cell, const Access& access) {
    if (access.kind == AccessKind::write) {
        return record_write(cell, access);
    }
    std::optional<Conflict> found;
    if (!is_ordered(cell.write, access)) {
        found = Conflict{cell.write, AccessKind::write};
    }
    const Stamp read = cell.read & ~History::flag;
    if (access.kind == AccessKind::atomic) {
        keep_first(found, (read & stamp_qualified) != 0 ? std::nullopt
                                                        : conflict(read, AccessKind::read, access));
        return found;
    }
    if (read < launch_->first_epoch && !is_ordered(read, access)) {
        history.displace(word, order_.in_flight_at(read)->first_epoch, read);
    }
    cell.read = joined(read, access) | (cell.read & History::flag);
    return found;
}

std::optional<Conflict> RaceDetector::record_word(History& history, Span span, const Access& access,
                                                  Stamp complete_before) {
    const uint64_t word = span.begin / 4;
    const bool whole = span.size() == 4;
    if (whole && (history.word(word).read & History::flag) != 0 &&
        history.latest_extra(word) < complete_before) {
        history.drop_extras(word);
    }
    if (!whole && !history.is_split(word)) {
        history.split(word);
    }
    std::optional<Conflict> found;
    if (history.is_split(word)) {
        for (uint64_t offset = span.begin; offset < span.end; ++offset) {
            keep_first(found, record_cell(history, word, history.byte(offset), access));
        }
    } else {
        found = record_cell(history, word, history.word(word), access);
    }

    const Stamp atomic = history.atomic(word);
    if (access.kind == AccessKind::atomic || access.tolerates_atomics) {
        const bool out_of_scope =
            atomic < group_start_ && (access.narrow || (atomic & stamp_qualified) != 0);
        keep_first(found,
                   out_of_scope ? conflict(atomic, AccessKind::atomic, access) : std::nullopt);
    } else if (atomic != 0) {
        keep_first(found, conflict(atomic, AccessKind::atomic, access));
    }
    if (access.kind == AccessKind::atomic) {
        history.set_atomic(word, joined(atomic, access));
    }
    if (access.kind != AccessKind::read && !access.local && settled_ < launch_->first_epoch) {
        keep_first(found, history.displaced_read(
                              word, [&](Stamp stamp) { return !is_ordered(stamp, access); }));
    }
    return found;
}

std::optional<Conflict> RaceDetector::record(History& history, Span span, const Access& access,
                                             Stamp settled, Stamp complete_before) {
    if (state_.epoch >= last_epoch) {
        return std::nullopt;
    }
    settled_ = settled;
    std::optional<Conflict> found;
    for (uint64_t begin = span.begin; begin < span.end;) {
        const uint64_t end = std::min(span.end, (begin / 4 * 4) + 4);
        if (const auto here = record_word(history, {begin, end}, access,
                                          access.local ? group_start_ : complete_before);
            here && !found) {
            found = here;
            found->offset = begin;
        }
        begin = end;
    }
    return found;
}

} // namespace offload::engine
