#include "server/engine/memory/shadow.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace offload::engine {

namespace {

/// The pattern is too small as a float to disturb a result, and these bytes do not occur in text.
constexpr std::array<unsigned char, 4> pattern{0xf9, 0xc1, 0xfb, 0x8d};
constexpr uint64_t block = 4096;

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

Shadow::Shadow(uint64_t size, bool written) : codes_(size) {
    if (!written) {
        set({0, size}, shadow::unwritten);
    }
}

void Shadow::set(Span span, uint8_t code) {
    const auto fill = [&](Span part) { std::memset(codes() + part.begin, code, part.size()); };
    code == shadow::written ? for_unwritten_blocks(codes(), span, fill) : fill(span);
}

bool Shadow::copy(Span span, const Shadow& source, uint64_t from) {
    set(span, shadow::written);
    bool any = false;
    for_unwritten_blocks(source.codes(), {from, from + span.size()}, [&](Span part) {
        std::transform(source.codes() + part.begin, source.codes() + part.end,
                       codes() + span.begin + (part.begin - from), [&](uint8_t code) {
                           any |= code == shadow::unwritten || code == shadow::copied;
                           return code == shadow::unwritten ? shadow::copied : code;
                       });
    });
    return any;
}

void Shadow::write_pattern(Span span, std::byte* data) {
    for_unwritten_blocks(codes(), span, [&](Span part) {
        for (uint64_t at = part.begin; at < part.end; ++at) {
            if (codes_[at] == shadow::unwritten || codes_[at] == shadow::copied) {
                data[at - span.begin] = std::byte{pattern[at % 4]};
            }
        }
    });
}

void Shadow::detect_host_writes(Span span, const std::byte* data) {
    for_unwritten_blocks(codes(), span, [&](Span part) {
        for (uint64_t begin = part.begin; begin < part.end;) {
            const uint64_t end = std::min(part.end, (begin / 4 * 4) + 4);
            // The host may write one byte of the pattern by chance, but hardly all four.
            bool unwritten = true;
            for (uint64_t at = begin; at < end; ++at) {
                unwritten = unwritten && codes_[at] != shadow::written &&
                            data[at - span.begin] == std::byte{pattern[at % 4]};
            }
            if (!unwritten) {
                std::memset(codes() + begin, shadow::written, end - begin);
            }
            begin = end;
        }
    });
}

} // namespace offload::engine
