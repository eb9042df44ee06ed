#include "server/engine/executor/printf.h"

#include <gtest/gtest.h>

namespace offload::engine {
namespace {

template <typename Number, size_t Count>
std::string print(const char* format, std::array<Number, Count> numbers) {
    const PrintArgument argument{numbers.data(), sizeof(Number), Count};
    return format_print(format, {&argument, 1});
}

TEST(Printf, VectorsApplyTheConversionToEachElement) {
    EXPECT_EQ(print("%#v2hhx", std::array<uint8_t, 2>{250, 1}), "0xfa,0x1");
    EXPECT_EQ(print("%+.1v3hlf", std::array{1.F, -2.F, 0.25F}), "+1.0,-2.0,+0.2");
    EXPECT_EQ(print("%v2hd", std::array<int16_t, 2>{-1, 2}), "-1,2");
}

TEST(Printf, LengthsCutScalars) {
    EXPECT_EQ(print("%hhd", std::array{255}), "-1");
    EXPECT_EQ(print("%u", std::array{-1}), "4294967295");
    EXPECT_EQ(print("%ld", std::array{int64_t{1} << 40}), "1099511627776");
}

TEST(Printf, NonsenseIsCopiedNotObeyed) {
    EXPECT_EQ(print("%n %d %d 100%", std::array{7}), "%n 7 %d 100%");
}

} // namespace
} // namespace offload::engine
