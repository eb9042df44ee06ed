// Looking at a whole work-group. In reduce.cl, item N starts with mine = 3 * (100 + N).
#include "tests/support/workspace.h"

namespace offload::test::group_test {
namespace {

using testing::ContainsRegex;

const std::string file = "reduce.cl";

class Group : public Workspace {
protected:
    [[nodiscard]] Transcript from(const std::string& marker, int item, Strings commands) const {
        commands.insert(
            commands.begin(),
            {"tbreak " + at(file, marker) + " if id == " + std::to_string(item), "run"});
        return debug(commands, {"reduce"});
    }

    /// A launch of 6 by 4 from (2,1), in groups of 3 by 2, stopped in its second group.
    [[nodiscard]] Transcript in_grid(Strings commands) const {
        commands.insert(commands.begin(),
                        {"offload break " + at("large.cl", "grid_store") + " item 6,1", "run"});
        return debug(commands,
                     {"run_kernel", "-g", "6,4", "-l", "3,2", "-f", "2,1", "grid", "large.cl"});
    }
};

TEST_F(Group, ItemsAreFoldedIntoRanges) {
    const Transcript run = from("barrier", 3, {"info offload items"});
    EXPECT_THAT(run.text,
                ContainsRegex(R"(\(0,0,0\)-\(2,0,0\) +waiting at the barrier at )" +
                              at(file, "barrier") + R"(.\* \(3,0,0\) +at )" + at(file, "barrier") +
                              R"(. +\(4,0,0\)-\(7,0,0\) +\(not started\))"));
}

TEST_F(Group, AValueIsPrintedAcrossIt) {
    const Transcript run =
        from("loop", 0, {"offload print mine", "offload print id / 4", "continue"});
    EXPECT_THAT(run.text, ContainsRegex(R"(\* \(0,0,0\) +300. +\(1,0,0\) +303)"));
    EXPECT_THAT(run.text, ContainsRegex(R"(\(4,0,0\)-\(7,0,0\) +1)"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Group, AnItemThatWaitsIsViewedAndStepped) {
    const Transcript run =
        from("barrier", 3,
             {"offload item 1", "print mine", "print weigh(2, settings)", "next", "next",
              "print $_workitem_global_id", "print sums[7]", "continue"});
    EXPECT_THAT(run.values(), ElementsAre("303", "6", "{1, 0, 0}", "321"));
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "barrier", 3), stop(file, "barrier", 1),
                                         stop(file, "loop", 1), stop(file, "call", 1)));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Group, AnItemThatIsReadyTakesOverAndHandsBack) {
    const Transcript run = from("call", 0,
                                {"offload item 5", "print mine", "next", "offload item 0",
                                 "print stride", "next", "print mine", "continue"});
    EXPECT_THAT(run.values(), ElementsAre("315", "4", "300"));
    EXPECT_EQ(run.stops().back(), stop(file, "after_call", 0));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Group, TheProgramRunsOnToAnItemThatHasNotStarted) {
    const Transcript run = from(
        "keep", 1, {"offload item 4", "print mine", "offload item 13", "print mine", "continue"});
    EXPECT_THAT(run.values(), ElementsAre("312", "339"));
    EXPECT_EQ(run.stops().back(), stop(file, "keep", 13));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Group, TwoDimensionsAndAnOffset) {
    const Transcript run = in_grid({"offload print x * 10 + y", "offload item 7,2", "print slot",
                                    "offload item 3,4", "print y", "offload item 1,1"});
    EXPECT_THAT(run.text, ContainsRegex(R"(\(5,1,0\) +\(finished\).\* \(6,1,0\) +61)"));
    EXPECT_THAT(run.values(), ElementsAre("5", "4"));
    EXPECT_THAT(run.text, HasSubstr("There is no work-item (1,1,0)"));
}

TEST_F(Group, ThreeDimensionsAndALastGroupThatIsSmaller) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const Transcript run = debug(
        {"offload break " + at("large.cl", "grid_store") + " item 3,2,1", "run",
         "info offload items", "offload print slot"},
        {"run_kernel", "-o", "-cl-std=CL2.0", "-g", "5,3,2", "-l", "3,2,1", "grid", "large.cl"});
    EXPECT_THAT(run.text, HasSubstr("Work-group (1,1,1) of (2,2,2)"));
    EXPECT_THAT(run.text, ContainsRegex(R"(\* \(3,2,1\) +0. +\(4,2,1\) +1)"));
}

TEST_F(Group, ABufferIsSummarisedAndSaved) {
    const Transcript run =
        in_grid({"info offload buffers", "offload buffer tile save tile.png width 3",
                 "offload buffer out[18:21] save out.npy"});
    EXPECT_THAT(run.text, ContainsRegex("out +4096 x int, 16384 bytes"));
    EXPECT_THAT(run.text, HasSubstr("tile: 6 x float, 24 bytes\n  min 5.5, max 7.5, 1 NaN, 1 Inf"));
    EXPECT_THAT(run.text, HasSubstr("[18] 2, 3, 4"));
    EXPECT_TRUE(read_file(path("tile.png")).starts_with("\x89PNG"));
    EXPECT_THAT(execute({"/usr/bin/python3", source("show_array.py"), "out.npy"}).text,
                HasSubstr("int32 [2 3 4]"));
}

TEST_F(Group, AMistakeGetsOneLine) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"offload item 2", "Work-item (2,0,0) has finished."},
        {"offload item 99", "There is no work-item (99,0,0)"},
        {"offload item two", "is not a work-item"},
        {"offload print nonsense", "No symbol \"nonsense\""},
        {"offload buffer slot", "The kernel's buffers are: in, out, sums."},
        {"offload buffer in[9:3]", "There is nothing to show"},
        {"offload buffer in save /nowhere/in.npy", "Cannot write /nowhere/in.npy"}};
    Strings commands;
    std::ranges::transform(cases, std::back_inserter(commands),
                           [](auto& pair) { return pair.first; });
    const Transcript inside = from("keep", 9, commands);
    for (const auto& [command, answer] : cases) {
        EXPECT_EQ(inside.count(answer), 1U) << command;
    }
    const Transcript outside =
        debug({"offload item", "offload print 1", "offload buffer in", "info offload items",
               "break main", "run", "offload item 1", "info offload buffers"},
              {"reduce"});
    EXPECT_EQ(outside.count("not stopped in a kernel"), 6U);
}

} // namespace
} // namespace offload::test::group_test
