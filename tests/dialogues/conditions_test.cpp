// Reaching one work-item among a million. gdb alone would take minutes over each of these.
#include "tests/support/workspace.h"

namespace offload::test::conditions_test {
namespace {

const std::string file = "large.cl";

class Conditions : public Workspace {
protected:
    [[nodiscard]] Transcript on(const std::string& kernel, const std::string& items,
                                const Strings& commands) const {
        return debug(commands, {"run_kernel", "-g", items, "-l", "64", kernel, file});
    }

    /// The work-items, of the first 512, in which the condition stops.
    [[nodiscard]] Strings where(const std::string& condition) const {
        write("script", "break " + at(file, "ready") + " if " + condition +
                            "\ncommands\nsilent\nprint i\ncontinue\nend\nrun\n");
        return on("million", "512", {"source script"}).values();
    }
};

TEST_F(Conditions, WorkItemFunctionsCanBeUsed) {
    const Transcript run =
        on("million", "1048576",
           {"break " + at(file, "ready") + " if get_global_id(0) == 1000003", "run",
            "print get_local_id(0)", "print get_group_id(0) * get_local_size(0)"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", 1000003)));
    EXPECT_THAT(run.values(), ElementsAre("3", "1000000"));
}

TEST_F(Conditions, AnItemIsReachedByItsId) {
    const Transcript run =
        on("million", "1048576",
           {"offload break " + at(file, "ready") + " item 1000000", "run", "print x", "continue"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", 1000000)));
    EXPECT_THAT(run.values(), ElementsAre("500000"));
    EXPECT_THAT(run.text, HasSubstr("out: 0 1 3 5"));
}

TEST_F(Conditions, GroupsThatWereOvertakenStillRun) {
    const Strings program{"run_kernel", "-g", "1048576", "-l", "64", "heavy", file};
    Strings alone = program;
    alone[0] = built(alone[0]);
    const Transcript run = debug(
        {"offload break " + at(file, "hashed") + " item 1000000", "run", "continue"}, program);
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "hashed", 1000000)));
    EXPECT_EQ(run.lines_starting("out:"), execute(alone).lines_starting("out:"));
}

TEST_F(Conditions, OrdinaryOnesAreCompiled) {
    const std::vector<std::pair<std::string, int>> cases{{"i == 1000000", 1000000},
                                                         {"x != x", 900001},
                                                         {"sum > 1e12", 1000001},
                                                         {"tally.count == 300000 && low", 900000},
                                                         {"lanes[3] == 999 && i > 999000", 999999}};
    for (const auto& [condition, item] : cases) {
        const Transcript run =
            on("million", "1048576", {"break " + at(file, "ready") + " if " + condition, "run"});
        EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", item))) << condition;
    }
}

TEST_F(Conditions, AHundredAtOneLineStopInOrder) {
    Strings commands;
    for (int number = 1; number <= 100; ++number) {
        const int item = number == 7 ? 900000 : number == 99 ? 800000 : -number;
        commands.push_back("break " + at(file, "ready") + " if i == " + std::to_string(item));
    }
    commands.insert(commands.end(), {"run", "continue", "continue"});
    const Transcript run = on("million", "1048576", commands);
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", 800000), stop(file, "ready", 900000)));
    EXPECT_THAT(run.text, HasSubstr("hit Breakpoint 99,"));
    EXPECT_THAT(run.text, HasSubstr("out: 0 1 3 5"));
}

TEST_F(Conditions, ManyDoWithoutTheSystemsDebugInfoUnlessOneMayNeedIt) {
    std::filesystem::create_directories(path("debug/.build-id"));
    const auto run_with = [&](const std::string& last) {
        Strings commands(20, "break " + at(file, "ready") + " if i == 5");
        commands.insert(commands.end(), {last, "set debug-file-directory debug", "run",
                                         "show debug-file-directory"});
        return on("million", "512", commands);
    };
    const Transcript without = run_with("break heavy.cl:1");
    EXPECT_THAT(without.text, HasSubstr("does without the C library's debug info"));
    EXPECT_THAT(without.text, HasSubstr("debug\".\n"));
    EXPECT_THAT(without.stops(), ElementsAre(stop(file, "ready", 5)));
    EXPECT_THAT(run_with("break malloc.c:1").text, Not(HasSubstr("does without")));
}

TEST_F(Conditions, OneThatIsAddedToAPendingBreakpointHolds) {
    const Transcript run =
        on("million", "512",
           {"break " + at(file, "ready"), "condition 1 i == 7", "break heavy", "condition 2 i == 1",
            "break " + at(file, "ready"), "condition 3 i == 2", "disable 3", "run", "continue"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", 7)));
    EXPECT_THAT(run.text, HasSubstr("kernel heavy was never launched"));
}

TEST_F(Conditions, OneInALongLoopIsCompiledToo) {
    const Transcript run =
        debug({"break " + at(file, "round") + " if round == 2999998", "run", "print total"},
              {"run_kernel", "-g", "1", "long_loop", file});
    EXPECT_THAT(run.values(), ElementsAre("1499999"));
}

TEST_F(Conditions, CompiledOnesAnswerAsGdbDoes) {
    for (const std::string condition :
         {"low + 1 > 255", "(char)low < -120", "i - 500 > 5u && i > 490",
          "i % 100 == 7 || x == 2.5", "-i >> 1 == -3", "(i & 0x7f) == 0 ? i > 200 : 0",
          "x / 3 > 84.9", "!i", "~low == -4"}) {
        // A convenience function is beyond the compiler, so gdb evaluates the second one.
        const Strings compiled = where(condition);
        EXPECT_THAT(compiled, Not(IsEmpty())) << condition;
        EXPECT_EQ(compiled, where("$_isvoid($nothing) && (" + condition + ")")) << condition;
    }
}

TEST_F(Conditions, OthersAreLeftToGdbWithAHint) {
    const Transcript run =
        on("million", "65536",
           {"break " + at(file, "ready") + " if $_isvoid($nothing) && i == 3000", "run"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "ready", 3000)));
    EXPECT_EQ(run.count("gdb-offload: gdb has to test"), 1U);
}

TEST_F(Conditions, ASyclIndexIsCompiled) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const Transcript run = debug({"break " + at("transform.cpp", "pair") + " if index == 6", "run",
                                  "print element", "info breakpoints"},
                                 {"transform"});
    EXPECT_THAT(run.values(), ElementsAre("106"));
}

} // namespace
} // namespace offload::test::conditions_test
