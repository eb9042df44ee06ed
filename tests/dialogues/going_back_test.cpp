// Going backwards in a launch. In `tally`, work-item N ends with total = 6 * N + 6.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

using testing::ContainsRegex;

class GoingBack : public Workspace {
protected:
    static constexpr const char* file = "rerun.cl";
    static constexpr const char* tallied = "out: 6 12 18 24 30 36 42 48 8 0 0 0\n";

    static std::string stop_in(const std::string& where, const std::string& marker, int item) {
        return "tbreak " + at(where, marker) + " if get_global_id(0) == " + std::to_string(item);
    }

    [[nodiscard]] Transcript in_tally(const std::string& marker, int item, Strings commands) const {
        commands.insert(commands.begin(), {stop_in(file, marker, item), "run"});
        return debug(commands, {"run_kernel", "-g", "8", "-l", "4", "-n", "12", "tally", file});
    }
};

TEST_F(GoingBack, StepsRetraceOneWorkItemAndNothingHappensTwice) {
    const Transcript run =
        in_tally("same", 5,
                 {"record", "print out[8]", "reverse-next", "print out[8]", "rn 2", "print out[5]",
                  "reverse-next 2", "print total", "rs", "print doubled", "reverse-finish",
                  "print round", "reverse-next 30", "next", "continue"});
    EXPECT_THAT(run.text, HasSubstr("A kernel needs no `record`"));
    EXPECT_THAT(run.values(), ElementsAre("6", "5", "0", "36", "14", "2"));
    EXPECT_THAT(run.stops(),
                testing::IsSupersetOf({stop(file, "count", 5), stop(file, "print", 5),
                                       stop(file, "doubled", 5), stop(file, "first", 5)}));
    EXPECT_EQ(run.stops().back(), stop(file, "zero", 5));
    EXPECT_THAT(run.text, HasSubstr("This is the start of work-item (5,0,0)"));
    EXPECT_EQ(run.lines_starting("item ").size(), 8U);
    EXPECT_THAT(run.text, HasSubstr(tallied));
}

TEST_F(GoingBack, BreakpointsAndWatchpointsStopItUntilTheLaunchsStart) {
    const Transcript run =
        in_tally("same", 6,
                 {"watch total", "reverse-continue", "print round", "delete", "watch -l out[8]",
                  "rc", "delete", "break " + at(file, "sum") + " if id == 2 && round < 2", "rc",
                  "print round", "delete", "break twice if value + $_isvoid(value) == 0", "rc",
                  "delete", "rc", "print out[0]@12", "reverse-step", "continue"});
    EXPECT_THAT(run.stops(),
                ElementsAre(stop(file, "same", 6), stop(file, "sum", 6), stop(file, "count", 5),
                            stop(file, "sum", 2), stop(file, "double", 0), stop(file, "first", 0),
                            stop(file, "first", 0)));
    EXPECT_THAT(run.values(), ElementsAre("2", "1", "{0 <repeats 12 times>}"));
    EXPECT_THAT(run.text, HasSubstr("Old value = 42\nNew value = 26\n"));
    EXPECT_THAT(run.text, HasSubstr("Old value = 6\nNew value = 5\n"));
    EXPECT_EQ(run.count("This is the start of the launch."), 2U);
    EXPECT_EQ(run.lines_starting("item ").size(), 8U);
    EXPECT_THAT(run.text, HasSubstr(tallied));
}

TEST_F(GoingBack, TheUsersChangesAreMadeAgainOrSaidToBeUndone) {
    const Transcript run =
        in_tally("print", 1,
                 {"set var total = 100", "next", "set var out[11] = 7", "print twice(4)", "next",
                  "next", "reverse-next", "print out[1]", "print out[11]", "offload origin total",
                  "print total", "print out[11]", "continue"});
    EXPECT_THAT(run.values(), ElementsAre("8", "100", "7", "100", "0"));
    EXPECT_THAT(run.text, HasSubstr("total = 100 was set by you"));
    EXPECT_EQ(run.count("the change that you made after this point is undone"), 1U);
    EXPECT_THAT(run.text, HasSubstr("out: 6 100 18 24 30 36 42 48 8 0 0 0\n"));
}

TEST_F(GoingBack, AnOriginIsTheLastWriteEvenOfTheSameValue) {
    const Transcript run =
        in_tally("print", 4,
                 {"offload origin unset", "offload origin out", "offload origin id + 1",
                  "offload origin out[9]", "offload origin out[1]", "offload origin total", "step",
                  "offload origin value", "continue"});
    EXPECT_THAT(run.text, HasSubstr("unset = -1 has not been written"));
    EXPECT_THAT(run.text, ContainsRegex("out = 0x[0-9a-f]+ was given to the kernel"));
    EXPECT_THAT(run.text, HasSubstr("`id + 1` is not in memory"));
    EXPECT_THAT(run.stops(),
                ElementsAre(stop(file, "print", 4), stop(file, "same", 3), stop(file, "publish", 1),
                            stop(file, "sum", 1), stop(file, "double", 1), stop(file, "sum", 1)));
    EXPECT_THAT(run.text, HasSubstr(tallied));
}

TEST_F(GoingBack, AnOriginCrossesBarriersAndNamesWhatCameBeforeTheLaunch) {
    const std::string scan = "scan.cl";
    const Transcript run =
        debug({stop_in(scan, "store", 2), "run", "offload origin squares[2]",
               "offload origin in[7]", "offload origin in[8]", "offload origin sums[slot]",
               "print stride", "offload origin sums[slot]", "offload origin sums[slot - stride]",
               "print stride", "continue"},
              {"scan"});
    EXPECT_THAT(run.text, HasSubstr("last written by launch 1 (kernel square)"));
    EXPECT_THAT(run.text,
                HasSubstr("last written by clEnqueueWriteBuffer at " + at("scan.c", "upload")));
    EXPECT_THAT(run.text, HasSubstr("Nothing wrote it"));
    EXPECT_EQ(run.stops().back(), stop(scan, "add", 1));
    EXPECT_THAT(run.values(), ElementsAre("2", "1"));
}

TEST_F(GoingBack, ACrashIsLeftBehind) {
    const Transcript run = debug({"tbreak stray", "run", "continue", "offload origin index",
                                  "print out[0]@3", "next", "set var index = 2", "continue"},
                                 {"run_kernel", "-g", "4", "stray", file}, {"--no-rerun"});
    EXPECT_EQ(run.count("SIGSEGV"), 1U);
    EXPECT_THAT(run.stops(), testing::Contains(stop(file, "far", 2)));
    EXPECT_THAT(run.values(), ElementsAre("{1, 1, 0}"));
    EXPECT_THAT(run.text, HasSubstr("out: 1 1 1 1\n"));
}

TEST_F(GoingBack, NoFindingIsRepeatedAndLaterOnesAreStillMade) {
    const Transcript run = debug({"run", "offload origin index", "reverse-continue", "continue",
                                  "reverse-step", "continue", "info offload findings"},
                                 {"run_kernel", "-g", "4", "-l", "2", "stray", file}, {"--check"});
    EXPECT_THAT(run.stops(),
                ElementsAre(stop(file, "strike", 2), stop(file, "far", 2), stop(file, "begin", 0),
                            stop(file, "clash", 2), stop(file, "clash", 2)));
    EXPECT_EQ(run.count("It happened 2 times"), 2U);
    EXPECT_THAT(run.text, HasSubstr("2 findings so far"));
}

TEST_F(GoingBack, AGroupThatRanOutOfTurnIsGoneBackIn) {
    const Transcript run =
        debug({"offload break " + at("large.cl", "hashed") + " item 1048320", "run", "delete",
               "reverse-next", "print round", "reverse-continue", "print out[0]"},
              {"run_kernel", "-g", "1048576", "-l", "64", "heavy", "large.cl"});
    EXPECT_THAT(run.values(), ElementsAre("399", "0"));
    EXPECT_THAT(run.text, HasSubstr("This is the start of the launch."));
}

TEST_F(GoingBack, ALongLoopIsSearchedFromItsEnd) {
    const Transcript run = debug({"tbreak " + at("large.cl", "round") + " if round == 5000", "run",
                                  "reverse-next 3", "print round", "offload origin total",
                                  "print round", "offload origin out", "print total"},
                                 {"run_kernel", "-g", "1", "long_loop", "large.cl"});
    EXPECT_THAT(run.values(), ElementsAre("4999", "4998", "2499"));
    EXPECT_THAT(run.text, HasSubstr("was given to the kernel"));
}

TEST_F(GoingBack, InSycl) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const std::string source = "transform.cpp";
    const Transcript run =
        debug({"offload break " + at(source, "mirror") + " item 5", "run", "delete",
               "reverse-next 2", "offload gather", "offload print mine", "offload origin data[0]",
               "offload origin data[7]", "continue"},
              {"transform", "cpu"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(source, "mirror", 5), stop(source, "barrier", 5),
                                         stop(source, "publish", 5), stop(source, "mirror", 0)));
    EXPECT_THAT(run.text, ContainsRegex(R"(\(4,0,0\) +40.\* \(5,0,0\) +50.*\(7,0,0\) +70)"));
    EXPECT_THAT(run.text, HasSubstr("No launch or transfer wrote it"));
    EXPECT_THAT(run.text, HasSubstr("results 155 60 30"));
}

} // namespace
} // namespace offload::test
