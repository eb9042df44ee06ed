// The clocks and stamps with which races in target regions are found.
#include "server/agent/openmp/races/stamps.h"

#include <gmock/gmock.h>

namespace offload::agent::openmp::races {
namespace {

TEST(RegionClock, KnowsExactlyTheMomentsThatWereAdded) {
    Clock first;
    first.add({3, 5});
    first.add({9, 10});
    Clock second;
    second.add({5, 7});
    first.merge(second);
    std::vector<Moment> known;
    for (Moment moment = 0; moment < 12; ++moment) {
        if (first.knows(moment)) {
            known.push_back(moment);
        }
    }
    EXPECT_THAT(known, testing::ElementsAre(3, 4, 5, 6, 9));
}

TEST(RegionClock, FillsOnlyTheOldestGapsOfAFullTrack) {
    constexpr Moment track = Moment{1} << time_bits;
    Clock clock;
    clock.add({1, 2});
    for (Moment time = 1; time < 100; time += 2) {
        clock.add({track + time, track + time + 1});
    }
    for (Moment time = 1; time < 100; time += 2) {
        EXPECT_TRUE(clock.knows(track + time));
    }
    EXPECT_TRUE(clock.knows(track + 2));
    EXPECT_FALSE(clock.knows(track + 98));
    EXPECT_FALSE(clock.knows(2));
}

TEST(RegionStamps, ManyReadsDoNotPushOutAWrite) {
    const auto only_the_write = [](Moment moment) { return moment == 1; };
    WordStamps word{};
    word.record({1, 7, 0xf, 1, 0}, only_the_write);
    for (Moment moment = 2; moment < 20; ++moment) {
        EXPECT_TRUE(word.record({moment, 8, 0xf, 0, 0}, only_the_write).bytes == 0);
    }
    const Stamp rival = word.record({20, 9, 0x1, 0, 0}, [](Moment) { return false; });
    EXPECT_EQ(uint64_t{rival.site}, 7U);
}

TEST(RegionStamps, OtherBytesAndTwoAtomicsDoNotRace) {
    const auto never = [](Moment) { return false; };
    WordStamps word{};
    word.record({1, 7, 0x1, 1, 1}, never);
    EXPECT_TRUE(word.record({2, 8, 0x2, 1, 0}, never).bytes == 0);
    EXPECT_TRUE(word.record({3, 8, 0x1, 1, 1}, never).bytes == 0);
    EXPECT_TRUE(word.record({4, 8, 0x1, 0, 0}, never).bytes != 0);
}

} // namespace
} // namespace offload::agent::openmp::races
