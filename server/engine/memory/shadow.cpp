#include "server/engine/memory/shadow.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

namespace offload::engine {

namespace {

/// The pattern is too small as a float to disturb a result, and these bytes do not occur in text.
constexpr std::array<unsigned char, 4> pattern{0xf9, 0xc1, 0xfb, 0x8d};
constexpr uint64_t block = 4096;
constexpr uint64_t stretch = uint64_t{2} << 20;

bool all_written(const uint8_t* codes, uint64_t count) {
    static constexpr std::array<uint8_t, block> zeroes{};
    return std::memcmp(codes, zeroes.data(), count) == 0;
}

/// Visits `span` block by block, and skips the blocks that are all written. Their codes may lie in
/// pages that were never touched, and a store to those would cost memory.
template <typename Visit> void for_unwritten_blocks(const uint8_t* codes, Span span, Visit visit) {
    for (uint64_t begin = span.begin; begin < span.end;) {
        const uint64_t end = std::min(span.end, (begin / block * block) + block);
        if (!all_written(codes + begin, end - begin)) {
            visit(Span{begin, end});
        }
        begin = end;
    }
}

} // namespace

Shadow::Shadow(uint64_t size, bool written) : size_(size), codes_(size) {
    if (size >= 4 * stretch) {
        unfilled_.assign((size + stretch - 1) / stretch, !written);
    } else if (!written) {
        set({0, size}, shadow::unwritten);
    }
}

void Shadow::fill_in(Span span) const {
    if (unfilled_.empty()) {
        return;
    }
    // The threads of a parallel run ask for the codes at the same time.
    static std::mutex filling;
    const std::scoped_lock lock(filling);
    for (uint64_t at = span.begin / stretch * stretch; at < std::min(span.end, size_);
         at += stretch) {
        if (unfilled_[at / stretch]) {
            unfilled_[at / stretch] = false;
            std::memset(&codes_[at], shadow::unwritten, std::min(stretch, size_ - at));
        }
    }
}

/// Does the work on each stretch of `span` with its codes filled in. An unfilled stretch that the
/// work covers, and leaves all written or all unwritten, takes no memory afterwards either.
void Shadow::by_stretch(Span span, const std::function<void(Span)>& work) {
    if (unfilled_.empty()) {
        return work(span);
    }
    for (uint64_t at = span.begin / stretch * stretch; at < std::min(span.end, size_);
         at += stretch) {
        const Span part = span.within({at, at + stretch});
        const bool was_unfilled = unfilled_[at / stretch];
        fill_in(part);
        work(part);
        uint8_t* first = &codes_[at];
        if (was_unfilled && part.size() == stretch && *first <= shadow::unwritten &&
            std::memcmp(first, first + 1, stretch - 1) == 0) {
            unfilled_[at / stretch] = *first == shadow::unwritten;
            madvise(first, stretch, MADV_DONTNEED);
        }
    }
}

uint8_t* Shadow::codes() const {
    fill_in({0, size_});
    return codes_.data();
}

void Shadow::read(uint64_t offset, std::span<std::byte> into) {
    by_stretch({offset, offset + into.size()}, [&](Span part) {
        std::memcpy(into.data() + (part.begin - offset), &codes_[part.begin], part.size());
    });
}

bool Shadow::is_written(Span span) const {
    bool written = true;
    for (uint64_t index = span.begin / stretch;
         index < unfilled_.size() && index * stretch < span.end; ++index) {
        written = written && !unfilled_[index];
    }
    if (written) {
        for_unwritten_blocks(codes_.data(), span, [&](Span) { written = false; });
    }
    return written;
}

void Shadow::forget() {
    if (unfilled_.empty()) {
        return set({0, size_}, shadow::written);
    }
    unfilled_.assign(unfilled_.size(), false);
    madvise(codes_.data(), size_, MADV_DONTNEED);
}

void Shadow::set(Span span, uint8_t code) {
    const auto fill = [&](Span part) { std::memset(&codes_[part.begin], code, part.size()); };
    by_stretch(span, [&](Span part) {
        code == shadow::written ? for_unwritten_blocks(codes_.data(), part, fill) : fill(part);
    });
}

bool Shadow::copy(Span span, const Shadow& source, uint64_t from) {
    set(span, shadow::written);
    source.fill_in({from, from + span.size()});
    bool any = false;
    for_unwritten_blocks(source.codes_.data(), {from, from + span.size()}, [&](Span part) {
        std::transform(source.codes_.data() + part.begin, source.codes_.data() + part.end,
                       codes_.data() + span.begin + (part.begin - from), [&](uint8_t code) {
                           any |= code == shadow::unwritten || code == shadow::copied;
                           return code == shadow::unwritten ? shadow::copied : code;
                       });
    });
    return any;
}

void Shadow::write_pattern(Span span, std::byte* data) {
    const auto visit = [&](Span part) {
        for (uint64_t at = part.begin; at < part.end; ++at) {
            if (codes_[at] == shadow::unwritten || codes_[at] == shadow::copied) {
                data[at - span.begin] = std::byte{pattern[at % 4]};
            }
        }
    };
    by_stretch(span, [&](Span part) { for_unwritten_blocks(codes_.data(), part, visit); });
}

void Shadow::detect_host_writes(Span span, const std::byte* data) {
    const auto visit = [&](Span part) {
        for (uint64_t begin = part.begin; begin < part.end;) {
            const uint64_t end = std::min(part.end, (begin / 4 * 4) + 4);
            // The host may write one byte of the pattern by chance, but hardly all four.
            bool unwritten = true;
            for (uint64_t at = begin; at < end; ++at) {
                unwritten = unwritten && codes_[at] != shadow::written &&
                            data[at - span.begin] == std::byte{pattern[at % 4]};
            }
            if (!unwritten) {
                std::memset(&codes_[begin], shadow::written, end - begin);
            }
            begin = end;
        }
    };
    by_stretch(span, [&](Span part) { for_unwritten_blocks(codes_.data(), part, visit); });
}

} // namespace offload::engine
