#include "server/engine/memory/history.h"

#include <algorithm>
#include <array>

namespace offload::engine {

namespace {
/// The reads of each displaced command take a bit for every word, so only so many are kept.
constexpr size_t max_displaced = 16;
} // namespace

void History::make_room() {
    if (!bytes_) {
        bytes_ = Pages<Stamp>(2 * (size_ + 4));
        atomics_ = Pages<Stamp>(size_ / 4);
    }
}

void History::split(uint64_t word) {
    make_room();
    for (uint64_t offset = 4 * word; offset < 4 * (word + 1); ++offset) {
        byte(offset).write = writes_[word];
        byte(offset).read = reads_[word] & ~flag;
    }
    writes_[word] = reads_[word] = flag;
}

void History::set_atomic(uint64_t word, Stamp stamp) {
    make_room();
    atomics_[word] = stamp;
    reads_[word] |= flag;
}

void History::drop_extras(uint64_t word) {
    if (atomic(word) != 0) {
        atomics_[word] = 0;
    }
    writes_[word] &= ~flag;
    reads_[word] &= ~flag;
}

Stamp History::latest_extra(uint64_t word) const {
    const Stamp latest = atomic(word);
    return is_split(word)
               ? std::max(latest, *std::max_element(&bytes_[8 * word], &bytes_[8 * (word + 1)]))
               : latest;
}

void History::displace(uint64_t word, Stamp command_epoch, Stamp read) {
    if (displaced_.size() < max_displaced || displaced_.contains(command_epoch)) {
        Displaced& reads = displaced_[command_epoch];
        reads.words.resize((size_ / 4) + 1);
        reads.words[word] = true;
        reads.example = read;
    }
}

void History::forget_displaced(const std::function<bool(Stamp)>& is_complete) {
    std::erase_if(displaced_, [&](const auto& entry) { return is_complete(entry.first); });
}

std::optional<Conflict>
History::displaced_read(uint64_t word, const std::function<bool(Stamp)>& is_unordered) const {
    for (const auto& [epoch, reads] : displaced_) {
        if (reads.words[word] && is_unordered(epoch)) {
            return Conflict{reads.example, AccessKind::read, 4 * word};
        }
    }
    return std::nullopt;
}

void History::stamp(Span span, Stamp stamp, bool writes) {
    const auto record = [&](const Cell& cell) {
        Stamp& kept = writes ? cell.write : cell.read;
        kept = std::max(kept & ~flag, stamp) | (kept & flag);
    };
    for (uint64_t offset = span.begin; offset < span.end;) {
        const uint64_t index = offset / 4;
        if (!is_split(index) && offset % 4 == 0 && span.end - offset >= 4) {
            record(word(index));
            offset += 4;
            continue;
        }
        if (!is_split(index)) {
            split(index);
        }
        record(byte(offset++));
    }
}

std::optional<Conflict>
History::find_conflict(Span span, bool writes,
                       const std::function<bool(Stamp)>& is_unordered) const {
    // Neighbouring words mostly have stamps of one epoch, so the last answer is kept.
    Stamp ordered_epoch = 0;
    for (uint64_t offset = span.begin; offset < span.end;) {
        const uint64_t index = offset / 4;
        const bool split = is_split(index);
        const std::array<Conflict, 3> earlier{{
            {split ? bytes_[2 * offset] : writes_[index], AccessKind::write, offset},
            {atomic(index), AccessKind::atomic, offset},
            {split ? bytes_[(2 * offset) + 1] : reads_[index] & ~flag, AccessKind::read, offset},
        }};
        for (const Conflict& access : earlier) {
            const Stamp epoch = access.stamp / one_epoch;
            if (epoch != 0 && epoch != ordered_epoch &&
                (writes || access.kind != AccessKind::read)) {
                if (is_unordered(access.stamp)) {
                    return access;
                }
                ordered_epoch = epoch;
            }
        }
        if (const auto read = writes ? displaced_read(index, is_unordered) : std::nullopt) {
            return read;
        }
        offset = split ? offset + 1 : 4 * (index + 1);
    }
    return std::nullopt;
}

History::Coverage History::coverage(Span span, Stamp since) const {
    Coverage found{.all_written = true};
    for (uint64_t offset = span.begin; offset < span.end;) {
        const uint64_t index = offset / 4;
        const bool split = is_split(index);
        const bool written = (split ? bytes_[2 * offset] : writes_[index]) >= since;
        found.all_written &= written;
        found.some_written |= written;
        found.some_read |= (split ? bytes_[(2 * offset) + 1] : reads_[index] & ~flag) >= since;
        found.some_atomic |= atomic(index) >= since;
        offset = split ? offset + 1 : 4 * (index + 1);
    }
    found.all_written &= !found.some_atomic;
    return found;
}

} // namespace offload::engine
