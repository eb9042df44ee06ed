#pragma once

#include "server/base/pages.h"
#include "server/contracts/kernel.h"
#include "server/engine/memory/stamp.h"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace offload::engine {

/// An earlier access that is not ordered with the one at hand.
struct Conflict {
    Stamp stamp = 0;
    AccessKind kind = AccessKind::read;
    uint64_t offset = 0;
    /// The stamp is the work-item's own. It stands for another that did the same.
    bool by_another = false;
};

/// The last write, read and atomic write of each part of one buffer.
///
/// A word of four bytes has one stamp of each kind until it is accessed in part. Checked code
/// handles the write and the read by itself, unless a flag in the read stamp sends it here.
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

    /// Allocates now what it otherwise would on demand, so that threads can share it.
    void make_room();

    [[nodiscard]] bool is_split(uint64_t word) const { return (writes_[word] & flag) != 0; }
    void split(uint64_t word);
    /// Its read stamp may carry the flag.
    Cell word(uint64_t word) { return {writes_[word], reads_[word]}; }
    Cell byte(uint64_t offset) { return {bytes_[2 * offset], bytes_[(2 * offset) + 1]}; }
    [[nodiscard]] Stamp atomic(uint64_t word) const {
        return (reads_[word] & flag) != 0 && atomics_ ? atomics_[word] : 0;
    }
    void set_atomic(uint64_t word, Stamp stamp);
    /// Makes the word a plain one again.
    void drop_extras(uint64_t word);
    /// The largest stamp that only a flagged word has.
    [[nodiscard]] Stamp latest_extra(uint64_t word) const;

    /// Keeps a read by a command in flight, whose place another command's read is taking.
    void displace(uint64_t word, Stamp command_epoch, Stamp read);
    void forget_displaced(const std::function<bool(Stamp)>& is_over);
    [[nodiscard]] std::optional<Conflict>
    displaced_read(uint64_t word, const std::function<bool(Stamp)>& is_unordered) const;

    /// Records a transfer's access to the whole words in `span`.
    void stamp(Span span, Stamp stamp, bool writes);
    /// For a transfer or the host, which are not recorded here.
    [[nodiscard]] std::optional<Conflict>
    find_conflict(Span span, bool writes, const std::function<bool(Stamp)>& is_unordered) const;

    struct Coverage {
        bool all_written = false; ///< By plain stores.
        bool some_written = false;
        bool some_read = false;
        bool some_atomic = false;
    };
    /// How the span has been used since that epoch began.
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
