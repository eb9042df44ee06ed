#include "server/engine/timeline/undo_log.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <span>

namespace offload::engine {
namespace {

class Undoing : public testing::Test {
protected:
    static constexpr size_t page = UndoLog::page_bytes;

    void write(size_t offset, size_t size, uint8_t value) {
        if (!log_.keep_quickly(address(offset), size)) {
            log_.keep_slowly(address(offset), size);
        }
        std::fill_n(&memory_.at(offset), size, value);
    }
    uint64_t address(size_t offset) { return reinterpret_cast<uintptr_t>(&memory_.at(offset)); }

    alignas(page) std::array<uint8_t, 3 * page> memory_{};
    UndoLog log_{4 * page};
};

TEST_F(Undoing, OnlyTheBytesThatWereWrittenArePutBack) {
    write(page - 3, 70, 1);
    write(8, 4, 1);
    memory_[12] = memory_[page + 67] = 9;
    log_.undo(0);
    EXPECT_EQ(std::ranges::count(memory_, 1), 0);
    EXPECT_EQ(std::ranges::count(memory_, 9), 2);
}

TEST_F(Undoing, EachChapterCanBeReturnedToUntilTheyAreJoined) {
    write(0, 1, 1);
    const size_t second = log_.begin_chapter();
    write(0, 2, 2);
    log_.undo(second);
    EXPECT_THAT(std::span(memory_).first(2), testing::ElementsAre(1, 0));
    write(0, 2, 3);
    write(page, 1, 3);
    EXPECT_EQ(log_.repeats(), 1U);
    log_.join_chapters();
    EXPECT_EQ(log_.length(), 2U);
    log_.undo(0);
    EXPECT_EQ(std::ranges::count(memory_, 0), memory_.size());
}

TEST_F(Undoing, ALateByteGetsItsOldValueFromTheLogIfThatHasIt) {
    memory_[1] = 5;
    write(0, 1, 1);
    memory_[1] = memory_[page] = 7;
    log_.keep_late(address(1), 4, 1);
    log_.keep_late(address(page), 6, 1);
    log_.undo(0);
    EXPECT_EQ(memory_[1], 5);
    EXPECT_EQ(memory_[page], 6);
}

TEST_F(Undoing, AWildAddressIsNoOverflowButTooManyPagesAre) {
    log_.keep_slowly(8, UINT64_MAX);
    write(0, memory_.size(), 1);
    EXPECT_FALSE(log_.has_overflowed());
    log_.begin_chapter();
    write(0, memory_.size(), 2);
    EXPECT_TRUE(log_.has_overflowed());
}

} // namespace
} // namespace offload::engine
