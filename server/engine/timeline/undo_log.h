#pragma once

#include "server/base/files.h"

#include <array>
#include <deque>
#include <unordered_map>

namespace offload::engine {

/// Remembers what a launch has overwritten. A page is saved before its first write in each chapter
/// of the log, and a bit for each of its bytes says whether that was written. Only those bytes are
/// put back, since the rest of the page may be anyone's.
///
/// The pages are saved with a system call, which neither faults on a wild address nor sets off the
/// user's watchpoints.
class UndoLog {
public:
    static constexpr uint64_t page_bytes = 4096;

    explicit UndoLog(uint64_t most_bytes);

    /// Call this before the bytes are written. It returns false if it has left them to
    /// `keep_slowly`.
    bool keep_quickly(uint64_t address, uint64_t size) {
        const Recent& recent = recent_[slot_of(address / page_bytes)];
        if (recent.number != address / page_bytes || size >= 64 || (address % 64) + size > 64) {
            return false;
        }
        recent.written[address % page_bytes / 64] |= ((uint64_t{1} << size) - 1) << (address % 64);
        return true;
    }
    void keep_slowly(uint64_t address, uint64_t size);
    /// For a byte that has been written already. If its page was first saved after the log had
    /// `length` pages, `before` is taken for what it held.
    void keep_late(uint64_t address, std::optional<uint8_t> before, size_t length);

    /// Begins a chapter, and returns the length to which `undo` can later return.
    size_t begin_chapter();
    void undo(size_t length);
    /// Makes one chapter of all, which frees the pages that were saved more than once.
    void join_chapters();
    void clear();

    [[nodiscard]] size_t length() const { return pages_.size(); }
    /// How many of the saved pages had been saved before, in an earlier chapter.
    [[nodiscard]] size_t repeats() const { return pages_.size() - first_saved_.size(); }
    /// Whether a write has gone unrecorded for want of room.
    [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }

private:
    using Bits = std::array<uint64_t, page_bytes / 64>;
    using Contents = std::array<uint8_t, page_bytes>;
    /// The contents are in the file, in the same order as the pages.
    struct Page {
        uint64_t number = 0;
        Bits written{};
    };
    struct Recent {
        uint64_t number = UINT64_MAX;
        uint64_t* written = nullptr;
    };

    static size_t slot_of(uint64_t number) { return (number * 0x9e3779b97f4a7c15) >> 54; }
    /// Returns the page's index, or nothing if it cannot be saved.
    std::optional<size_t> find_or_save(uint64_t number);
    [[nodiscard]] Contents load(size_t index) const;
    void cut(size_t length);

    uint64_t most_bytes_;
    Descriptor file_;
    std::deque<Page> pages_;
    std::unordered_map<uint64_t, size_t> in_chapter_;
    std::unordered_map<uint64_t, size_t> first_saved_;
    std::array<Recent, 1024> recent_{};
    bool has_overflowed_ = false;
};

} // namespace offload::engine
