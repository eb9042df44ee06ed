#include "server/engine/memory/order.h"
#include "server/engine/memory/word_marks.h"

#include <gmock/gmock.h>

namespace offload::engine {
namespace {

using enum AccessKind;

class Footprints : public testing::Test {
protected:
    static constexpr uint64_t size = 20001;

    std::vector<std::byte> data_{size, std::byte{5}};
    std::vector<uint8_t> codes_ = std::vector<uint8_t>(size, shadow::unwritten);

    WordMarks make() { return {data_.data(), codes_.data(), size, 3, spares_}; }

    SparePages spares_;
};

TEST_F(Footprints, OverlapOnlyWhereTheOrderMatters) {
    for (const AccessKind first : {read, write, atomic}) {
        for (const AccessKind second : {read, write, atomic}) {
            const auto overlap = [&](size_t runner, Span span) {
                WordMarks footprint = make();
                footprint.touch(0, {8188, 8196}, first);
                footprint.touch(runner, span, second);
                return footprint.has_overlap();
            };
            EXPECT_EQ(overlap(2, {8195, 8196}), first != second || first == write);
            EXPECT_FALSE(overlap(2, {8196, 8200}));
            EXPECT_FALSE(overlap(0, {8188, 8196}));
        }
    }
}

TEST_F(Footprints, UndoWhatWasWrittenAndNoMore) {
    codes_[size - 1] = shadow::copied;
    data_[size - 1] = std::byte{6};
    const auto codes = codes_;
    auto data = data_;
    WordMarks footprint = make();
    for (const uint64_t at : {uint64_t{0}, size - 1}) {
        footprint.touch(at % 3, {at, at + 1}, write);
        data_[at] = std::byte{9};
        codes_[at] = shadow::written;
    }
    data[100] = data_[100] = std::byte{1};
    footprint.undo();
    EXPECT_EQ(data_, data);
    EXPECT_EQ(codes_, codes);
}

TEST_F(Footprints, KeepCountsApartUntilTheEnd) {
    WordMarks footprint = make();
    *footprint.counter(0, 8196) += 3;
    *footprint.counter(2, 8196) -= 1;
    footprint.touch(1, {8192, 8196}, write);
    EXPECT_EQ(data_[8196], std::byte{5});
    EXPECT_FALSE(footprint.has_overlap());
    footprint.add_counts();
    EXPECT_EQ(data_[8196], std::byte{7});
    EXPECT_EQ(data_[8197], std::byte{5});
}

TEST_F(Footprints, OverlapWhereACountedWordHasAnyOtherUse) {
    for (const AccessKind kind : {read, write, atomic}) {
        for (const size_t runner : {0, 1}) {
            WordMarks footprint = make();
            ASSERT_NE(footprint.counter(0, 12), nullptr);
            footprint.touch(runner, {15, 16}, kind);
            EXPECT_TRUE(footprint.has_overlap());
        }
    }
}

TEST(RunnerEpochs, LeadBackToTheirGroups) {
    Order order;
    std::array runners{RunnerEpochs(order), RunnerEpochs(order)};
    std::map<Stamp, uint64_t> expected;
    for (uint64_t group = 0; group < 3000; ++group) {
        RunnerEpochs& epochs = runners.at(group / 7 % 2);
        epochs.enter(group);
        for (uint64_t barrier = 0; barrier <= group / 1000 * 5; ++barrier) {
            EXPECT_TRUE(expected.emplace(epochs.advance(), group).second);
        }
    }
    GroupEpochs all;
    for (const RunnerEpochs& epochs : runners) {
        all.merge(epochs.groups());
    }
    for (const auto& [epoch, group] : expected) {
        ASSERT_EQ(all.group_at(epoch + 1), group);
    }
}

} // namespace
} // namespace offload::engine
