#include "server/engine/memory/shadow.h"

#include <gmock/gmock.h>

#include <random>

namespace offload::engine {
namespace {

// Several blocks, and not a whole number of words.
constexpr uint64_t size = 13001;

struct Pair {
    Shadow shadow{size, false};
    std::vector<bool> written = std::vector<bool>(size, false);
};

Span random_span(std::mt19937& random) {
    const uint64_t begin = random() % size;
    return {begin, std::min(size, begin + (random() % (random() % 2 == 0 ? 9 : 6000)))};
}

void expect_agreement(const Pair& pair) {
    for (uint64_t at = 0; at < size; ++at) {
        ASSERT_EQ(pair.shadow.codes()[at] == shadow::written, pair.written[at]) << at;
    }
}

TEST(Shadow, AgreesWithAListOfBooleans) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        std::array<Pair, 2> pairs;
        for (int step = 0; step < 60; ++step) {
            Pair& to = pairs.at(step % 2);
            const Pair& from = pairs.at(1 - (step % 2));
            const Span span = random_span(random);
            const uint64_t source = random() % (size - span.size() + 1);
            const unsigned action = random() % 3;
            bool any_unwritten = false;
            for (uint64_t at = span.begin; at < span.end; ++at) {
                to.written[at] =
                    action == 0 || (action == 2 && from.written[source + at - span.begin]);
                any_unwritten |= !to.written[at];
            }
            if (action == 2) {
                EXPECT_EQ(to.shadow.copy(span, from.shadow, source), any_unwritten);
            } else {
                to.shadow.set(span, action == 0 ? shadow::written : shadow::unwritten);
            }
        }
        std::ranges::for_each(pairs, expect_agreement);
    }
}

TEST(Shadow, FindsTheWordsThatTheHostWrote) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        Pair pair;
        std::vector<std::byte> data(size);
        pair.shadow.write_pattern({0, size}, data.data());
        for (int step = 0; step < 4; ++step) {
            const Span span = random_span(random);
            for (uint64_t at = span.begin; at < span.end; ++at) {
                data[at] = std::byte(random() % 128);
                std::fill(pair.written.begin() + (at / 4 * 4),
                          pair.written.begin() + std::min(size, (at / 4 * 4) + 4), true);
            }
        }
        pair.shadow.detect_host_writes({0, size}, data.data());
        expect_agreement(pair);
    }
}

} // namespace
} // namespace offload::engine
