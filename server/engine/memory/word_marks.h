#pragma once

#include "server/base/pages.h"
#include "server/contracts/check_state.h"
#include "server/contracts/kernel.h"
#include "server/engine/memory/stamp.h"

#include <array>
#include <mutex>
#include <optional>
#include <vector>

namespace offload::engine {

/// Which words of a buffer each of a launch's threads has used, and what they held before. Each
/// thread has marks of its own, so none is ever lost to another's.
class WordMarks {
public:
    struct Counter {
        uint32_t sum;
        bool is_used;
    };
    /// For one thread; check_state.h says how checked code uses them.
    struct alignas(64) Marks {
        Pages<uint8_t> blocks;
        std::array<Pages<uint8_t>, 3> words; ///< By AccessKind.
        Pages<Counter*> counters;            ///< By block: null, or one for each word.
        std::vector<std::vector<Counter>> counter_blocks;
    };

    /// `codes` is the shadow of `data`.
    WordMarks(std::byte* data, uint8_t* codes, uint64_t size, size_t runners);

    [[nodiscard]] const Marks& of_runner(size_t runner) const { return marks_[runner]; }
    /// Before the access.
    void touch(size_t runner, Span span, AccessKind kind);
    /// Threads that added to one word would take turns at its cache line, so each adds to a word of
    /// its own. Null if this thread has too many.
    uint32_t* counter(size_t runner, uint64_t offset) {
        Counter* block = marks_[runner].counters[offset / block_bytes];
        block = block != nullptr ? block : add_counters(runner, offset);
        if (block == nullptr) {
            return nullptr;
        }
        Counter& counter = block[offset % block_bytes / 4];
        // A store here would hold up the locked addition that follows.
        if (!counter.is_used) {
            counter.is_used = true;
        }
        return &counter.sum;
    }

    // Once all threads have stopped.
    /// Whether the result may depend on how the threads' accesses fell.
    [[nodiscard]] bool has_overlap() const;
    void undo() const;
    /// If it is not undone.
    void add_counts() const;

private:
    static constexpr uint64_t block_bytes = uint64_t{1} << mark_block_shift;

    struct Saved {
        std::once_flag once;
        // Set if all of the block had the same, which then needs no copy.
        std::optional<std::byte> data;
        std::optional<uint8_t> code;
    };

    [[nodiscard]] Span span_of(uint64_t block) const;
    [[nodiscard]] std::vector<const Marks*> users_of(uint64_t block) const;
    [[nodiscard]] bool has_other_use(uint64_t word) const;
    /// Calls `visit(word, sum)` for each counter in use.
    template <typename Visit> void for_counters(const Visit& visit) const;
    Counter* add_counters(size_t runner, uint64_t offset);
    void save(uint64_t block);

    std::byte* data_;
    uint8_t* codes_;
    uint64_t size_;
    std::vector<Marks> marks_;
    std::vector<Saved> saved_;
    Pages<std::byte> old_data_;
    Pages<uint8_t> old_codes_;
};

} // namespace offload::engine
