#include "server/base/error.h"
#include "server/results/suppressions.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

const Finding race{.kind = FindingKind::data_race,
                   .kernel = "sum",
                   .locations = {{.place = {"/src/my [k].cl", 9, "add"},
                                  .kernel = "sum",
                                  .context = {"\tx[i]  += y; // \"a\""},
                                  .context_line = 9},
                                 {.place = {"/src/other.cl", 4, "sum"}, .kernel = "sum"},
                                 {.place = {"/src/main.c", 20, "main"}}},
                   .buffer = BufferFacts{"x"}};

bool silences(const std::string& text) {
    const TemporaryDirectory directory("/tmp", "suppressions-");
    write_file(directory.path() / "rules", text);
    return Suppressions({directory.path() / "rules"}).silence(race);
}

TEST(Suppressions, EveryFieldMustMatchOneSide) {
    EXPECT_TRUE(silences("data-race"));
    EXPECT_TRUE(silences("* kernel=s* buffer=x"));
    EXPECT_TRUE(silences("data-race file=other.cl line=4"));
    EXPECT_FALSE(silences("data-race file=other.cl line=9"));
    EXPECT_FALSE(silences("data-race file=ther.cl"));
    EXPECT_FALSE(silences("data-race file=main.c"));
    EXPECT_FALSE(silences("leak"));
}

TEST(Suppressions, AWrittenRuleMatchesItsFinding) {
    EXPECT_EQ(Suppressions::rule_for(race),
              "data-race kernel=sum file=my?[[]k].cl source=x[i] += y; // \"a\"");
    EXPECT_TRUE(silences(Suppressions::rule_for(race)));
}

TEST(Suppressions, ReadFilesAsEditorsSaveThem) {
    EXPECT_TRUE(silences(
        "\xef\xbb\xbfgdb-offload suppressions 1\r\n\r\n # why\r\n\tdata-race  function=add \r\n"));
    EXPECT_FALSE(silences(""));
}

TEST(Suppressions, RefuseWhatTheyDoNotUnderstand) {
    for (const std::string text :
         {"gdb-offload suppressions 2", "race", "leak colour=red", "leak line=x", "\xff\xfel"}) {
        EXPECT_THROW(silences(text), Error) << text;
    }
    EXPECT_THROW(silences(std::string(Suppressions::max_file_bytes + 1, '\n')), Error);
}

} // namespace
} // namespace offload
