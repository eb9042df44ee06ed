#include "server/engine/memory/word_marks.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace offload::engine {

namespace {

using Content = SparePages::Content;

/// The limit for one thread and one buffer. So many blocks cover 1 MiB, and take twice that.
constexpr size_t max_counter_blocks = 128;

uint8_t mark_of(const WordMarks::Marks& marks, AccessKind kind, uint64_t word) {
    return marks.words[static_cast<size_t>(kind)][word];
}

/// A store to a page that holds no mark would cost memory.
void clear(uint8_t* marks, size_t count) {
    if (std::memchr(marks, 1, count) != nullptr) {
        std::memset(marks, 0, count);
    }
}

std::optional<uint8_t> copy_unless_uniform(const uint8_t* from, const Pages<uint8_t>& to,
                                           Span span) {
    const uint8_t* first = from + span.begin;
    if (std::memcmp(first, first + 1, span.size() - 1) == 0) {
        return *first;
    }
    std::memcpy(&to[span.begin], first, span.size());
    return std::nullopt;
}

} // namespace

WordMarks::WordMarks(std::byte* data, uint8_t* codes, uint64_t size, size_t runners,
                     SparePages& spares)
    : spares_(spares), data_(reinterpret_cast<uint8_t*>(data)), codes_(codes), size_(size),
      marks_(runners), saved_((size + block_bytes - 1) / block_bytes),
      old_data_(spares.take(size, Content::anything)),
      old_codes_(spares.take(size, Content::anything)) {
    for (Marks& marks : marks_) {
        marks.blocks = Pages<uint8_t>(saved_.size());
        marks.counters = Pages<Counter*>(saved_.size());
        // With huge pages, each thread would pay for the words of all.
        std::ranges::generate(marks.words,
                              [&] { return spares.take(size / 4, Content::zeroes, runners <= 2); });
    }
}

WordMarks::~WordMarks() {
    // The tables go back in the order in which they were taken, so that each has the same use
    // again.
    spares_.give_back(std::move(old_data_), size_, Content::anything);
    spares_.give_back(std::move(old_codes_), size_, Content::anything);
    for (Marks& marks : marks_) {
        for (Pages<uint8_t>& words : marks.words) {
            for (uint64_t block = 0; block < saved_.size(); ++block) {
                const Span span = span_of(block);
                if (marks.blocks[block] != 0) {
                    clear(&words[span.begin / 4], (span.size() + 3) / 4);
                }
            }
            spares_.give_back(std::move(words), size_ / 4, Content::zeroes);
        }
    }
}

Span WordMarks::span_of(uint64_t block) const {
    return {block * block_bytes, std::min(size_, (block + 1) * block_bytes)};
}

void WordMarks::save(uint64_t block) {
    const Span span = span_of(block);
    saved_[block].data = copy_unless_uniform(data_, old_data_, span);
    saved_[block].code = copy_unless_uniform(codes_, old_codes_, span);
}

void WordMarks::touch(size_t runner, Span span, AccessKind kind) {
    const Marks& marks = marks_[runner];
    for (uint64_t block = span.begin / block_bytes; block * block_bytes < span.end; ++block) {
        if (marks.blocks[block] == 0) {
            std::call_once(saved_[block].once, [&] { save(block); });
            marks.blocks[block] = 1;
        }
    }
    const Pages<uint8_t>& words = marks.words[static_cast<size_t>(kind)];
    std::fill(&words[span.begin / 4], &words[(span.end + 3) / 4], 1);
}

WordMarks::Counter* WordMarks::add_counters(size_t runner, uint64_t offset) {
    Marks& marks = marks_[runner];
    if (marks.counter_blocks.size() == max_counter_blocks) {
        return nullptr;
    }
    return marks.counters[offset / block_bytes] =
               marks.counter_blocks.emplace_back(block_bytes / 4).data();
}

template <typename Visit> void WordMarks::for_counters(const Visit& visit) const {
    for (const Marks& marks : marks_) {
        for (uint64_t block = 0; !marks.counter_blocks.empty() && block < saved_.size(); ++block) {
            const Counter* counters = marks.counters[block];
            for (uint64_t at = 0; counters != nullptr && at < block_bytes / 4; ++at) {
                if (counters[at].is_used != 0) {
                    visit((block * block_bytes / 4) + at, counters[at].sum);
                }
            }
        }
    }
}

void WordMarks::add_counts() const {
    for_counters([&](uint64_t word, uint32_t sum) {
        std::atomic_ref(reinterpret_cast<uint32_t*>(data_)[word]) += sum;
    });
}

bool WordMarks::has_other_use(uint64_t word) const {
    return std::ranges::any_of(marks_, [&](const Marks& marks) {
        return marks.blocks[word * 4 / block_bytes] != 0 &&
               std::ranges::any_of(marks.words,
                                   [&](const auto& words) { return words[word] != 0; });
    });
}

std::vector<const WordMarks::Marks*> WordMarks::users_of(uint64_t block) const {
    std::vector<const Marks*> users;
    for (const Marks& marks : marks_) {
        if (marks.blocks[block] != 0) {
            users.push_back(&marks);
        }
    }
    return users;
}

bool WordMarks::has_overlap() const {
    for (uint64_t block = 0; block < saved_.size(); ++block) {
        const std::vector<const Marks*> users = users_of(block);
        if (users.size() < 2) {
            continue;
        }
        const Span span = span_of(block);
        // Threads may share a word if all of them read it or all update it atomically. A plain
        // write counts as both, so it clashes with any other use.
        constexpr uint8_t read = 1;
        constexpr uint8_t atomic = 2;
        constexpr uint8_t both = read | atomic;
        std::array<uint8_t, block_bytes / 4> seen{};
        uint8_t clashes = 0;
        for (const Marks* marks : users) {
            for (uint64_t word = span.begin / 4, at = 0; word * 4 < span.end; ++word, ++at) {
                const uint8_t own = (mark_of(*marks, AccessKind::read, word) * read) |
                                    (mark_of(*marks, AccessKind::atomic, word) * atomic) |
                                    (mark_of(*marks, AccessKind::write, word) * both);
                clashes |= static_cast<uint8_t>(own != 0) & static_cast<uint8_t>(seen[at] != 0) &
                           static_cast<uint8_t>((own | seen[at]) == both);
                seen[at] |= own;
            }
        }
        if (clashes != 0) {
            return true;
        }
    }
    // A word that was counted lacks its sums until the end, so any other use of it saw a wrong
    // value, even in the thread that counted.
    bool is_stale = false;
    for_counters([&](uint64_t word, uint32_t /*sum*/) { is_stale |= has_other_use(word); });
    return is_stale;
}

void WordMarks::undo() const {
    for (uint64_t block = 0; block < saved_.size(); ++block) {
        const Span span = span_of(block);
        const Saved& saved = saved_[block];
        // Only the words that were written are put back, because the host may be using the rest.
        for (const Marks* marks : users_of(block)) {
            for (uint64_t at = span.begin; at < span.end; ++at) {
                if (mark_of(*marks, AccessKind::write, at / 4) != 0 ||
                    mark_of(*marks, AccessKind::atomic, at / 4) != 0) {
                    data_[at] = saved.data ? *saved.data : old_data_[at];
                    codes_[at] = saved.code ? *saved.code : old_codes_[at];
                }
            }
        }
    }
}

} // namespace offload::engine
