// Gathering a work-group, and stepping it as a whole.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

using testing::ContainsRegex;

class Together : public Workspace {
protected:
    static constexpr const char* file = "rerun.cl";
    static constexpr const char* swapped = "out: 69 62 49 42 29 22 9 2\n";

    [[nodiscard]] Transcript from(const std::string& kernel, const std::string& marker, int item,
                                  Strings commands) const {
        commands.insert(
            commands.begin(),
            {"tbreak " + at(file, marker) + " if $_simd_lane == " + std::to_string(item), "run"});
        return debug(commands, {"run_kernel", "-g", "8", "-l", "8", "-n", "8", kernel, file});
    }
};

TEST_F(Together, GatheringBringsBackThoseWhoHavePassed) {
    const Transcript run =
        from("tally", "sum", 2,
             {"next 3", "offload gather", "offload print total", "offload print round",
              "thread apply all-lanes print $_simd_lane + 10 * $_sub_group_id", "thread :3",
              "offload item 6", "next", "reverse-next", "print total", "continue"});
    EXPECT_THAT(run.text, HasSubstr("* 8 work-items at " + at(file, "sum") + ": (0,0,0)-(7,0,0)"));
    EXPECT_THAT(run.text, ContainsRegex(R"(\(1,0,0\) +2.\* \(2,0,0\) +4.*\(7,0,0\) +14)"));
    EXPECT_THAT(run.text, ContainsRegex(R"(\(3,0,0\)-\(7,0,0\) +1)"));
    EXPECT_THAT(run.values(), ElementsAre("0", "1", "2", "3", "4", "5", "6", "7", "12"));
    EXPECT_THAT(run.text, HasSubstr("In place of `thread :N`, use `offload item X`"));
    EXPECT_EQ(run.lines_starting("item ").size(), 8U);
    EXPECT_THAT(run.text, HasSubstr("out: 6 12 18 24 30 36 42 48\n"));
}

TEST_F(Together, LockstepShowsWhoTookWhichBranch) {
    const Transcript run =
        from("branches", "value", 3,
             {"set offload lockstep on", "next", "next", "next", "offload print value", "next",
              "next", "print shared", "reverse-next", "print shared[0]", "continue"});
    EXPECT_THAT(run.text, HasSubstr("  4 work-items at " + at(file, "even") +
                                    ": (0,0,0) (2,0,0) (4,0,0) (6,0,0)\n* 4 work-items at " +
                                    at(file, "odd") + ": (1,0,0) (3,0,0) (5,0,0) (7,0,0)\n"));
    for (const char* marker : {"parity", "share", "meet", "swap"}) {
        EXPECT_THAT(run.text, HasSubstr("* 8 work-items at " + at(file, marker)));
    }
    EXPECT_THAT(run.text, ContainsRegex(R"(\(2,0,0\) +22.\* \(3,0,0\) +29)"));
    EXPECT_THAT(run.values(), ElementsAre("{2, 9, 22, 29, 42, 49, 62, 69}", "2"));
    EXPECT_THAT(run.text, HasSubstr(swapped));
}

} // namespace
} // namespace offload::test
