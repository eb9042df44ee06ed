#pragma once

#include "server/contracts/check_state.h"
#include "server/contracts/kernel.h"
#include "server/engine/memory/spare_pages.h"
#include "server/engine/memory/stamp.h"

#include <array>
#include <mutex>
#include <optional>
#include <vector>

namespace offload::engine {

/// Lets a parallel run find out whether its threads got in each other's way, and undo their writes
/// if they did.
///
/// Each thread marks the words of the buffer that it reads or writes, in tables of its own, so no
/// mark needs a lock. A block's contents are saved before any thread first uses it. If thread 1
/// wrote word 5 and thread 2 read it, the result depends on their timing, and the run must be
/// undone.
class WordMarks {
public:
    using Counter = WordCounter;
    /// One thread's marks. check_state.h says how checked code uses them.
    struct alignas(64) Marks {
        Pages<uint8_t> blocks;
        std::array<Pages<uint8_t>, 3> words; ///< By AccessKind.
        Pages<Counter*> counters;            ///< By block: null, or one for each word.
        std::vector<std::vector<Counter>> counter_blocks;
    };

    /// `codes` is the shadow of `data`.
    WordMarks(std::byte* data, uint8_t* codes, uint64_t size, size_t runners, SparePages& spares);
    WordMarks(const WordMarks&) = delete;
    WordMarks& operator=(const WordMarks&) = delete;
    ~WordMarks();

    [[nodiscard]] const Marks& of_runner(size_t runner) const { return marks_[runner]; }
    /// Saves and marks the words of `span`. Call this before the access is made.
    void touch(size_t runner, Span span, AccessKind kind);
    /// Returns where this thread is to add its atomic additions to the word. Threads that added to
    /// one word would fight over its cache line, so each keeps its own sum, and `add_counts` adds
    /// them up. It is null if the thread has too many counters.
    uint32_t* counter(size_t runner, uint64_t offset) {
        Counter* block = marks_[runner].counters[offset / block_bytes];
        block = block != nullptr ? block : add_counters(runner, offset);
        if (block == nullptr) {
            return nullptr;
        }
        Counter& counter = block[offset % block_bytes / 4];
        // Storing on every call would slow the atomic addition that follows.
        if (counter.is_used == 0) {
            counter.is_used = 1;
        }
        return &counter.sum;
    }

    // Call the next three only after all threads have stopped.
    /// Whether the result may depend on the threads' timing.
    [[nodiscard]] bool has_overlap() const;
    void undo() const;
    /// Adds the threads' sums to the buffer, for a run that is kept.
    void add_counts() const;

private:
    static constexpr uint64_t block_bytes = uint64_t{1} << mark_block_shift;

    struct Saved {
        std::once_flag once;
        // Each of these is set if all bytes of the block had that one value, and were not copied.
        std::optional<uint8_t> data;
        std::optional<uint8_t> code;
    };

    [[nodiscard]] Span span_of(uint64_t block) const;
    [[nodiscard]] std::vector<const Marks*> users_of(uint64_t block) const;
    [[nodiscard]] bool has_other_use(uint64_t word) const;
    /// Calls `visit(word, sum)` for each counter in use.
    template <typename Visit> void for_counters(const Visit& visit) const;
    Counter* add_counters(size_t runner, uint64_t offset);
    void save(uint64_t block);

    SparePages& spares_;
    uint8_t* data_;
    uint8_t* codes_;
    uint64_t size_;
    std::vector<Marks> marks_;
    std::vector<Saved> saved_;
    Pages<uint8_t> old_data_;
    Pages<uint8_t> old_codes_;
};

} // namespace offload::engine
