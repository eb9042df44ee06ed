#include "server/base/error.h"
#include "server/base/process.h"
#include "server/contracts/messages.h"
#include "server/contracts/spirv.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

namespace offload {
namespace {

using testing::ElementsAre;

std::string module_of(std::vector<uint32_t> words) {
    words.insert(words.begin(), {0x07230203, 0x10000, 0, 100, 0});
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

constexpr uint32_t op(uint32_t code, uint32_t length) {
    return (length << 16) | code;
}

TEST(Files, AreMadeAsTheUmaskSays) {
    const TemporaryDirectory folder("/tmp", "offload-test-");
    const mode_t before = umask(027);
    write_file(folder.path() / "result", "text");
    umask(before);
    EXPECT_EQ(std::filesystem::status(folder.path() / "result").permissions(),
              std::filesystem::perms{0640});
}

TEST(Text, BuildOptionsSplitAroundQuotes) {
    EXPECT_THAT(split_quoted(R"(-I "my dir" -DA="x y"  -DS=\"s\" a\ b)"),
                ElementsAre("-I", "my dir", "-DA=x y", "-DS=\"s\"", "a b"));
}

TEST(Text, PathsMatchByWholeComponents) {
    EXPECT_TRUE(path_ends_with("/src/k.cl", "k.cl"));
    EXPECT_FALSE(path_ends_with("/src/task.cl", "k.cl"));
}

TEST(Text, QuotingSurvivesAShell) {
    const std::string word = "it's $(a) \"b\"";
    EXPECT_EQ(run({.words = {"sh", "-c", "printf %s " + shell_quote(word)}}).output, word);
}

TEST(Messages, CarryBytesThatAreNotText) {
    const Recipe recipe{.units = {{.text = std::string("\xff\0\xfe", 3)}}};
    EXPECT_EQ(decode<Recipe>(encode(recipe)).units.at(0).text, recipe.units[0].text);
}

TEST(Messages, EveryTruncationIsRefused) {
    const std::string bytes = encode(Notice(Remark{"hello"}));
    for (size_t size = 0; size < bytes.size(); ++size) {
        EXPECT_THROW(decode<Notice>(bytes.substr(0, size)), Error);
    }
}

TEST(Process, ReportsHowAChildEnded) {
    EXPECT_EQ(run({.words = {"sh", "-c", "exit 3"}}).describe(), "exited with status 3");
    EXPECT_EQ(run({.words = {"sh", "-c", "kill -SEGV $$"}}).end, Outcome::End::signalled);
    EXPECT_EQ(run({.words = {"sleep", "1000"}, .time_limit = std::chrono::milliseconds(20)}).end,
              Outcome::End::timed_out);
    EXPECT_THROW(run({.words = {"no-such-program"}}), Error);
}

TEST(Spirv, EveryTruncationAfterTheEntryPointIsNoticed) {
    const std::string whole = module_of({op(15, 2), 6, op(54, 5), 1, 2, 0, 3, op(56, 1)});
    EXPECT_TRUE(spirv::is_complete(whole));
    for (size_t size = 0; size < whole.size(); ++size) {
        EXPECT_FALSE(spirv::is_complete(whole.substr(0, size))) << size;
    }
}

TEST(Spirv, OnlyUnoptimisedFunctionsLoseTheirMarks) {
    EXPECT_EQ(spirv::allow_optimisation(
                  module_of({op(54, 5), 1, 2, 0x10006, 3, op(54, 5), 1, 4, 0x2, 3})),
              module_of({op(54, 5), 1, 2, 0x4, 3, op(54, 5), 1, 4, 0x2, 3}));
}

TEST(Spirv, ConstantsHaveTheSizeOfTheirType) {
    // Constant 7 is a 64-bit integer, and constant 8 a Boolean.
    const std::string module =
        module_of({op(71, 4), 10,        1, 7,         op(71, 4), 11, 1, 8, op(21, 4), 2, 64,
                   0,         op(20, 2), 3, op(50, 5), 2,         10, 0, 0, op(48, 3), 3, 11});
    EXPECT_EQ(spirv::constant_sizes(module), (std::map<uint32_t, size_t>{{7, 8}, {8, 1}}));
}

TEST(Spirv, AnEntryPointHasItsOwnParametersAndRequiredSizes) {
    // Function 5 is the kernel "k", and function 9 is none.
    const auto entries = spirv::entry_points(module_of(
        {op(15, 4), 6,  5,         'k', op(16, 6), 5, 17, 8,         2, 1, op(16, 4), 5,
         35,        16, op(54, 5), 1,   5,         0, 3,  op(55, 3), 2, 6, op(56, 1), op(54, 5),
         1,         9,  0,         3,   op(55, 3), 2, 7,  op(56, 1)}));
    ASSERT_EQ(entries.size(), 1U);
    EXPECT_EQ(entries[0].name, "k");
    EXPECT_EQ(entries[0].parameters, 1U);
    EXPECT_EQ(entries[0].required_group_size, (std::array<uint32_t, 3>{8, 2, 1}));
    EXPECT_EQ(entries[0].required_sub_group_size, 16U);
}

TEST(Spirv, ConstantsAreSpecialisedById) {
    const auto with = [](uint32_t number, uint32_t truth) {
        return module_of({op(71, 4), 10, 1, 7, op(71, 4), 11, 1, 8, op(50, 4), 2, 10, number,
                          op(truth, 3), 3, 11, op(50, 4), 2, 12, 5});
    };
    EXPECT_EQ(spirv::specialise(with(1, 49), {{7, std::string("\x2a\0\0\0", 4)}, {8, "\x01"}}),
              with(42, 48));
}

} // namespace
} // namespace offload
