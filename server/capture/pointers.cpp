#include "server/capture/pointers.h"

#include <cstring>

namespace offload::capture {

namespace {
/// Programs keep tags in a pointer's top bits, which no address of a process uses.
constexpr uint64_t address_bits = (uint64_t{1} << 48) - 1;
} // namespace

PointerSearch::PointerSearch(std::vector<Span> candidates)
    : candidates_(std::move(candidates)), found_(candidates_.size()), missing_(candidates_.size()) {
}

std::vector<size_t> PointerSearch::scan(std::span<const std::byte> bytes, size_t step) {
    std::vector<size_t> fresh;
    if (is_over()) {
        return fresh;
    }
    const uint64_t lowest = candidates_.front().begin;
    const uint64_t extent = candidates_.back().end - lowest;
    const std::byte* data = bytes.data();
    for (size_t at = 0, size = bytes.size(); at + sizeof(uint64_t) <= size; at += step) {
        uint64_t word = 0;
        std::memcpy(&word, data + at, sizeof word);
        word &= address_bits;
        if (word - lowest > extent) {
            continue;
        }
        // A pointer to an allocation's end counts, and may be the start of the next one too.
        auto index = static_cast<size_t>(
            std::ranges::lower_bound(candidates_, word, {}, &Span::end) - candidates_.begin());
        for (; index < candidates_.size() && candidates_[index].begin <= word; ++index) {
            if (!found_[index]) {
                found_[index] = true;
                --missing_;
                fresh.push_back(index);
            }
        }
    }
    return fresh;
}

} // namespace offload::capture
