// A history remembers who last used each word of a buffer, so that a new access can be compared
// with the earlier ones. If work-item 3 writes a[0], the word keeps that write's stamp. When
// work-item 5 then reads a[0], the race detector asks whether anything orders the write before the
// read.
#pragma once

#include "server/base/pages.h"
#include "server/contracts/kernel.h"
#include "server/engine/memory/stamp.h"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace offload::engine {

/// An earlier access that races with the one being checked.
struct Conflict {
    Stamp stamp = 0;
    AccessKind kind = AccessKind::read;
    uint64_t offset = 0;
    /// The stamp is the running work-item's own, but it is marked as shared. The race is with
    /// another work-item that made that access too, and whose id is not known.
    bool by_another = false;
};

/// The stamps of the last write, read and atomic write of each part of one buffer.
///
/// A word of four bytes has one stamp of each kind. If only part of a word is accessed, the word is
/// split, and each byte gets a write stamp and a read stamp of its own. Checked code updates the
/// stamps of plain words by itself. A word that is split or has an atomic stamp carries `flag` in
/// its read stamp, which makes checked code call the engine.
class History {
public:
    struct Cell {
        Stamp& write;
        Stamp& read;
    };
    static constexpr Stamp flag = Stamp{1} << 63;

    explicit History(uint64_t size) : size_(size), writes_(size / 4), reads_(size / 4) {}

    [[nodiscard]] Stamp* writes() const { return writes_.data(); }
    [[nodiscard]] Stamp* reads() const { return reads_.data(); }

    /// Allocates the tables that are otherwise made on demand, so that threads can share the
    /// history.
    void make_room();

    [[nodiscard]] bool is_split(uint64_t word) const { return (writes_[word] & flag) != 0; }
    void split(uint64_t word);
    /// The read stamp of the result may carry `flag`.
    Cell word(uint64_t word) { return {writes_[word], reads_[word]}; }
    Cell byte(uint64_t offset) { return {bytes_[2 * offset], bytes_[(2 * offset) + 1]}; }
    [[nodiscard]] Stamp atomic(uint64_t word) const {
        return (reads_[word] & flag) != 0 && atomics_ ? atomics_[word] : 0;
    }
    void set_atomic(uint64_t word, Stamp stamp);
    /// Forgets the word's atomic stamp and the stamps of its bytes, and clears its flags.
    void drop_extras(uint64_t word);
    /// The latest of the word's atomic stamp and the stamps of its bytes.
    [[nodiscard]] Stamp latest_extra(uint64_t word) const;

    /// A word has room for one read stamp. When a launch overwrites the stamp of a command that is
    /// not ordered before it, this keeps that earlier read, which a later write may still race
    /// with.
    void displace(uint64_t word, Stamp command_epoch, Stamp read);
    void forget_displaced(const std::function<bool(Stamp)>& is_complete);
    [[nodiscard]] std::optional<Conflict>
    displaced_read(uint64_t word, const std::function<bool(Stamp)>& is_unordered) const;

    /// Records that a transfer has read or written `span`.
    void stamp(Span span, Stamp stamp, bool writes);
    /// Finds an earlier access that races with one by a transfer or the host. It records nothing.
    [[nodiscard]] std::optional<Conflict>
    find_conflict(Span span, bool writes, const std::function<bool(Stamp)>& is_unordered) const;

    struct Coverage {
        bool all_written = false; ///< Every byte was written, and none atomically.
        bool some_written = false;
        bool some_read = false;
        bool some_atomic = false;
    };
    /// Says how the span has been used from the epoch `since` on.
    [[nodiscard]] Coverage coverage(Span span, Stamp since) const;

private:
    struct Displaced {
        Stamp example = 0;
        std::vector<bool> words;
    };

    uint64_t size_;
    Pages<Stamp> writes_;
    Pages<Stamp> reads_;
    Pages<Stamp> atomics_;
    Pages<Stamp> bytes_;
    std::map<Stamp, Displaced> displaced_;
};

} // namespace offload::engine
