// A baseline or a suppression from an earlier release must still match a finding that is now placed
// better.
#include "client/results/baseline.h"
#include "server/results/suppressions.h"

#include <gmock/gmock.h>

namespace offload::client {
namespace {

Finding overrun_at(const std::string& file, const std::string& source) {
    return {.locations = {{.place = {file, 1, "gemm"},
                           .kernel = "gemm",
                           .context = source.empty() ? Strings() : Strings{source},
                           .context_line = 1}}};
}

bool is_known_from(const Finding& earlier, const Finding& finding) {
    std::set<std::string> baseline;
    add_to_baseline(baseline, earlier);
    return is_in_baseline(baseline, finding);
}

TEST(EarlierBaseline, MatchesTextThatHasAnotherFileOrLayout) {
    const std::string saved = "/cache/sources/0123456789ab/";
    const Finding now = overrun_at(saved + "gemm.cl", "c[i] = 0;");
    EXPECT_TRUE(is_known_from(overrun_at(saved + "fill.cl", "c[i] = 0;"), now));
    EXPECT_TRUE(is_known_from(overrun_at(saved + "fill.cl", "{ int i = 9; c[i] = 0; }"), now));
    EXPECT_TRUE(is_known_from(overrun_at("/missing/gemm.cl", ""), now));
    EXPECT_FALSE(is_known_from(overrun_at(saved + "gemm.cl", "c[j] = 0;"), now));
    EXPECT_FALSE(is_known_from(overrun_at("/user/fill.cl", "c[i] = 0;"), now));

    const TemporaryDirectory folder("/tmp", "offload-test-");
    write_file(folder.path() / "rules",
               Suppressions::rule_for(overrun_at("gemm.cl", "{ int i = 9; c[i] = 0; }")));
    const Suppressions rules({folder.path() / "rules"});
    EXPECT_TRUE(rules.silence(now));
    EXPECT_FALSE(rules.silence(overrun_at(saved + "gemm.cl", "c[j] = 0;")));
}

TEST(EarlierBaseline, MatchesAFindingThatHasMovedToAScript) {
    const Finding earlier{.kind = FindingKind::leak, .locations = {{{.function = "_cl.so"}}}};
    const Finding now{.kind = FindingKind::leak,
                      .locations = {{.place = {"/user/a.py", 7, "main"}, .callee = "_cl.so"}}};
    EXPECT_TRUE(is_known_from(earlier, now));
    const TemporaryDirectory folder("/tmp", "offload-test-");
    write_file(folder.path() / "rules", Suppressions::rule_for(earlier));
    EXPECT_TRUE(Suppressions({folder.path() / "rules"}).silence(now));
}

TEST(HostCalls, AreShownWithoutTheirTypes) {
    EXPECT_EQ(describe_call({"a.cpp", 3, "std::pair<int, int> io::load<float>(char const*)"}),
              "io::load at a.cpp:3");
    EXPECT_EQ(describe_call({"a.cpp", 3, "Job::operator()(int) const"}),
              "Job::operator() at a.cpp:3");
    EXPECT_EQ(describe_call({"", 0, "cv::add(cv::Mat const&) in libcore.so"}),
              "cv::add in libcore.so (no debug info)");
    EXPECT_EQ(describe_call({"a.py", 3, "<module>"}), "<module> at a.py:3");
}

} // namespace
} // namespace offload::client
