#include "server/agent/checks/model/footprint.h"

#include <algorithm>
#include <cstring>

namespace offload::agent::checks {

namespace {

constexpr uint64_t block_bytes = uint64_t{1} << mark_block_shift;

uint8_t mark_of(const Footprint::Marks& marks, AccessKind kind, uint64_t word) {
    return marks.words[static_cast<size_t>(kind)][word];
}

} // namespace

Footprint::Footprint(std::byte* data, uint8_t* codes, uint64_t size, size_t runners)
    : data_(data), codes_(codes), size_(size), marks_(runners),
      saved_((size + block_bytes - 1) / block_bytes), old_data_(size), old_codes_(size) {
    for (Marks& marks : marks_) {
        marks.blocks = Pages<uint8_t>(saved_.size());
        // With huge pages, each thread would pay for the words of all.
        std::ranges::generate(marks.words, [&] { return Pages<uint8_t>(size / 4, runners <= 2); });
    }
}

Span Footprint::span_of(uint64_t block) const {
    return {block * block_bytes, std::min(size_, (block + 1) * block_bytes)};
}

void Footprint::save(uint64_t block) {
    const Span span = span_of(block);
    const uint8_t* codes = codes_ + span.begin;
    std::memcpy(&old_data_[span.begin], data_ + span.begin, span.size());
    saved_[block].code = *codes;
    saved_[block].is_uniform = std::memcmp(codes, codes + 1, span.size() - 1) == 0;
    if (!saved_[block].is_uniform) {
        std::memcpy(&old_codes_[span.begin], codes, span.size());
    }
}

void Footprint::touch(size_t runner, Span span, AccessKind kind) {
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

std::vector<const Footprint::Marks*> Footprint::users_of(uint64_t block) const {
    std::vector<const Marks*> users;
    for (const Marks& marks : marks_) {
        if (marks.blocks[block] != 0) {
            users.push_back(&marks);
        }
    }
    return users;
}

bool Footprint::has_overlap() const {
    for (uint64_t block = 0; block < saved_.size(); ++block) {
        const std::vector<const Marks*> users = users_of(block);
        if (users.size() < 2) {
            continue;
        }
        const Span span = span_of(block);
        // Reads get along with reads, atomics with atomics, and writes with nothing.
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
    return false;
}

void Footprint::undo() const {
    for (uint64_t block = 0; block < saved_.size(); ++block) {
        const Span span = span_of(block);
        // Word by word, since the host may be using the rest.
        for (const Marks* marks : users_of(block)) {
            for (uint64_t at = span.begin; at < span.end; ++at) {
                if (mark_of(*marks, AccessKind::write, at / 4) != 0 ||
                    mark_of(*marks, AccessKind::atomic, at / 4) != 0) {
                    data_[at] = old_data_[at];
                    codes_[at] = saved_[block].is_uniform ? saved_[block].code : old_codes_[at];
                }
            }
        }
    }
}

} // namespace offload::agent::checks
