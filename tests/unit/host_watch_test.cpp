// The parts of watching the host that need no signal.
#include "server/agent/host_model/snapshot.h"
#include "server/agent/page_watch/pages.h"
#include "server/engine/memory/history.h"

#include <gmock/gmock.h>

namespace offload::agent {
namespace {

using namespace engine;
using page_watch::page_size;
using testing::ElementsAre;

std::vector<Span> changes_in(Snapshot& snapshot) {
    std::vector<Span> changes;
    snapshot.take_changes([&](Span changed) { changes.push_back(changed); });
    return changes;
}

class HostWatch : public testing::Test {
protected:
    ~HostWatch() override { munmap(memory_, 2 * page_size); }

    char* memory_ = static_cast<char*>(
        mmap(nullptr, 2 * page_size, page_watch::all_rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    uintptr_t base_ = reinterpret_cast<uintptr_t>(memory_);
};

TEST_F(HostWatch, ASnapshotShowsEachRunOfChangedBytesInItsSpan) {
    Snapshot snapshot;
    ASSERT_TRUE(snapshot.add({base_ + 10, base_ + page_size + 10}));
    for (const size_t offset :
         {size_t{9}, size_t{10}, size_t{11}, size_t{13}, page_size + 9, page_size + 10}) {
        memory_[offset] = 1;
    }
    EXPECT_THAT(changes_in(snapshot),
                ElementsAre(Span{base_ + 10, base_ + 12}, Span{base_ + 13, base_ + 14},
                            Span{base_ + page_size + 9, base_ + page_size + 10}));
    EXPECT_THAT(changes_in(snapshot), ElementsAre());
}

TEST_F(HostWatch, ASnapshotLeavesOutPagesThatCannotBeRead) {
    Snapshot snapshot;
    ASSERT_TRUE(snapshot.add({base_, base_ + (2 * page_size)}));
    memory_[0] = memory_[page_size] = 1;
    page_watch::set_rights({base_, base_ + page_size}, PROT_NONE);
    EXPECT_THAT(changes_in(snapshot), ElementsAre(Span{base_ + page_size, base_ + page_size + 1}));
}

TEST(Coverage, OnlyPlainStoresOfEveryByteForbidASpan) {
    constexpr Stamp before = one_epoch;
    constexpr Stamp now = 2 * one_epoch;
    History history(32);
    history.stamp({0, 32}, before, true);
    history.stamp({0, 11}, now, true);
    history.stamp({16, 20}, now, false);
    EXPECT_TRUE(history.coverage({0, 11}, now).all_written);
    EXPECT_FALSE(history.coverage({0, 12}, now).all_written);
    EXPECT_TRUE(history.coverage({0, 12}, now).some_written);
    EXPECT_FALSE(history.coverage({11, 32}, now).some_written);
    EXPECT_TRUE(history.coverage({11, 32}, now).some_read);
    history.set_atomic(0, now);
    EXPECT_FALSE(history.coverage({0, 4}, now).all_written);
}

} // namespace
} // namespace offload::agent
