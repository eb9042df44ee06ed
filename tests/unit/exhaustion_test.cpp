// What happens when a long or a wide run uses up the epochs or the process's mappings.
#include "server/base/error.h"
#include "server/base/files.h"
#include "server/engine/executor/fiber.h"
#include "server/engine/memory/races.h"

#include <gmock/gmock.h>

namespace offload::engine {
namespace {

TEST(Epochs, NoRaceIsMadeUpWhenTheyRunOut) {
    Order order;
    order.reserve((last_epoch / one_epoch) - 8);
    const auto launch = std::make_shared<Command>();
    order.add(launch, {});
    CheckState state{};
    RaceDetector detector(order, launch, state, false);
    History history(4);
    const auto races = [&](uint32_t item) {
        return detector
            .record(history, {0, 4}, {.item = item, .kind = AccessKind::write}, launch->first_epoch)
            .has_value();
    };
    detector.start_group({0, 0});
    EXPECT_FALSE(races(0));
    EXPECT_TRUE(races(1));
    EXPECT_FALSE(order.is_out_of_epochs());
    for (uint32_t round = 0; round < 100000; ++round) {
        detector.barrier(fence::global);
        ASSERT_FALSE(races(round % 2)) << round;
        ASSERT_EQ(state.epoch & History::flag, 0U);
    }
    EXPECT_TRUE(order.is_out_of_epochs());
    EXPECT_EQ(order.reserve(4096), last_epoch);
    EXPECT_EQ(order.in_flight_at(state.epoch), nullptr);
}

size_t mapping_count() {
    return std::ranges::count(read_file("/proc/self/maps"), '\n');
}

TEST(Stacks, AreGivenBack) {
    const size_t before = mapping_count();
    StackPool pool;
    pool.reserve(4096, 0);
    pool.keep_at_most(4096);
    EXPECT_GT(mapping_count(), before + 8000);
    pool.keep_at_most(1024);
    EXPECT_LT(mapping_count(), before + 100);
    pool.reserve(2, 0);
    std::byte* top = pool.take();
    top[-1] = std::byte{1};
    EXPECT_TRUE(pool.holds(reinterpret_cast<uintptr_t>(top - 1)));
}

TEST(Stacks, AreRefusedIfTheyCannotAllHaveGuards) {
    const size_t too_many = 4 * StackPool::most_stacks();
    if (too_many > 100000) {
        GTEST_SKIP() << "this machine allows too many mappings to use them up";
    }
    const size_t before = mapping_count();
    StackPool pool;
    EXPECT_THAT([&] { pool.reserve(too_many, 0); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("vm.max_map_count")));
    EXPECT_LT(mapping_count(), before + 100);
}

} // namespace
} // namespace offload::engine
