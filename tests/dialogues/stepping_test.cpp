// gdb's own commands on OpenCL C work-items. In reduce.cl, item N starts with mine = 3 * (100 + N).
#include "tests/support/workspace.h"

namespace offload::test::stepping_test {
namespace {

const std::string file = "reduce.cl";

class Stepping : public Workspace {
protected:
    Stepping() { reads_system_debug_info_ = true; }

    /// Stops work-item `item` at `marker`, and then runs the commands.
    [[nodiscard]] Transcript from(const std::string& marker, int item, Strings commands) const {
        commands.insert(
            commands.begin(),
            {"tbreak " + at(file, marker) + " if id == " + std::to_string(item), "run"});
        return debug(commands, {"reduce", "gpu"});
    }
};

TEST_F(Stepping, ALineStopsOnceInEachWorkItem) {
    Strings commands{"break " + at(file, "mine"), "run"};
    Strings expected;
    for (int item = 0; item < 16; ++item) {
        commands.emplace_back("continue");
        expected.push_back(stop(file, "mine", item));
    }
    const Transcript run = debug(commands, {"reduce", "gpu"});
    EXPECT_EQ(run.stops(), expected);
    EXPECT_EQ(run.count("poses as a GPU"), 1U);
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
    EXPECT_THAT(run.text, Not(HasSubstr("never stopped")));
    EXPECT_EQ(run.status, 0);
}

TEST_F(Stepping, AKernelsNameStopsAtItsFirstLine) {
    const Transcript run = debug({"break reduce", "run"}, {"reduce"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "id", 0)));
    EXPECT_THAT(run.text, HasSubstr("[kernel reduce, work-item (0,0,0)"));
}

TEST_F(Stepping, ABreakpointSetInMidRunStops) {
    const Transcript run =
        debug({"tbreak " + at("reduce.c", "launched"), "run", "info offload kernels",
               "break " + at(file, "mine"), "continue", "up", "print round"},
              {"reduce", "twice"});
    EXPECT_THAT(run.text, HasSubstr("launched 1 time, 0 in the executor"));
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "mine", 0)));
    EXPECT_THAT(run.values(), ElementsAre("2"));
}

TEST_F(Stepping, BreakpointsStopAgainInASecondRun) {
    const Transcript run = debug(
        {"break " + at(file, "store"), "run", "run", "continue", "continue", "run"}, {"reduce"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "store", 0), stop(file, "store", 0),
                                         stop(file, "store", 8), stop(file, "store", 0)));
    EXPECT_THAT(run.text, Not(HasSubstr("never stopped")));
}

TEST_F(Stepping, ValuesAreRightBeforeAndAfterABarrier) {
    const Transcript run =
        from("barrier", 13,
             {"print settings", "print spread", "print spread.yx", "print in[id]", "print GROUP",
              "next", "print mine", "print inputs", "print *sums@4"});
    EXPECT_THAT(run.values(),
                ElementsAre("{scale = 3, bias = 0.5}", "{13, 339, 0.5, -1}", "{339, 13}", "113",
                            "8", "339", "{108, 109, 110, 111, 112, 113, 114, 115}",
                            "{660, 666, 672, 678}"));
}

TEST_F(Stepping, WorkItemVariablesFollowTheStop) {
    const Transcript run = debug(
        {"break " + at(file, "keep") +
             " if $_workitem_local_id[0] == 2 && $_thread_workgroup[0] == 1",
         "run", "print $_workitem_global_id", "print $_workitem_local_id",
         "print $_thread_workgroup", "print $_workitem_local_size", "print $_workitem_global_size",
         "break " + at("reduce.c", "return"), "continue", "print $_workitem_global_id"},
        {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("{10, 0, 0}", "{2, 0, 0}", "{1, 0, 0}", "{8, 1, 1}",
                                          "{16, 1, 1}", "void"));
}

TEST_F(Stepping, OffloadBreakStopsInOneWorkItemOfAGrid) {
    const Transcript run =
        debug({"offload break " + at("builtins.cl", "position") + " item 5,3", "run",
               "offload item", "offload item 9,9", "offload item five", "continue", "offload item"},
              {"run_kernel", "-g", "4,2", "-l", "2,1", "-f", "3,2", "ids", "builtins.cl"});
    EXPECT_EQ(run.count("[kernel ids, work-item (5,3,0), local id (0,0,0) in group (1,1,0)]"), 2U);
    EXPECT_THAT(run.text, HasSubstr("There is no work-item (9,9,0)"));
    EXPECT_THAT(run.text, HasSubstr("\"five\" is not a work-item"));
    EXPECT_THAT(run.text, HasSubstr("not stopped in a kernel"));
}

TEST_F(Stepping, NoOtherWorkItemStealsNext) {
    const Transcript run = from("barrier", 5,
                                {"break " + at(file, "barrier"), "break " + at(file, "add"),
                                 "hbreak " + at(file, "publish"), "watch -l sums[0]", "next",
                                 "next", "next", "print mine", "delete 5", "continue"});
    EXPECT_THAT(run.stops(),
                ElementsAre(stop(file, "barrier", 5), stop(file, "loop", 5), stop(file, "call", 5),
                            stop(file, "after_call", 5), stop(file, "add", 0)));
    EXPECT_THAT(run.values(), ElementsAre("315"));
}

TEST_F(Stepping, StepAndFinishCrossABarrierInACalledFunction) {
    const Transcript run = from(
        "call", 6,
        {"step", "break " + at(file, "level_barrier") + " if slot != 6", "finish", "print mine"});
    ASSERT_EQ(run.stops().size(), 3U);
    EXPECT_EQ(run.stops()[1], stop(file, "level", 6));
    EXPECT_THAT(run.stops()[2], HasSubstr("in (6,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("318"));
}

TEST_F(Stepping, StepPassesOverBuiltIns) {
    const Transcript run = from("publish", 2, {"step", "step", "step"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "publish", 2), stop(file, "barrier", 2),
                                         stop(file, "loop", 2), stop(file, "call", 2)));
}

TEST_F(Stepping, UntilAndAdvanceStayOnTheWorkItem) {
    const Transcript run = from("publish", 3,
                                {"advance " + at(file, "after_call"), "print mine",
                                 "advance " + at(file, "level_barrier"), "print stride", "finish",
                                 "until " + at(file, "first"), "print mine"});
    EXPECT_THAT(run.stops(), testing::Each(HasSubstr("in (3,0,0)")));
    EXPECT_EQ(run.stops().back(), stop(file, "first", 3));
    EXPECT_THAT(run.values(), ElementsAre("309", "2", "316"));
}

TEST_F(Stepping, AWatchpointFollowsOneWorkItemsVariableToItsEnd) {
    const Transcript run =
        from("barrier", 5, {"watch mine", "continue", "continue", "continue", "continue"});
    EXPECT_THAT(run.lines_starting("New value"),
                ElementsAre("New value = 319", "New value = 321", "New value = 322"));
    EXPECT_THAT(run.stops(), testing::Each(HasSubstr("in (5,0,0)")));
    EXPECT_THAT(run.text, HasSubstr("watchpoint 2 is deleted"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Stepping, AWatchpointOnLocalMemoryNamesTheWriter) {
    const Transcript run = from("keep", 0, {"watch inputs[6]", "continue"});
    EXPECT_THAT(run.text, HasSubstr("New value = 106"));
    EXPECT_THAT(run.stops().back(), HasSubstr("in (6,0,0)"));
}

TEST_F(Stepping, SetVarChangesOneWorkItem) {
    EXPECT_THAT(from("publish", 9, {"set var mine = mine + 1000", "continue"}).text,
                HasSubstr("sums: 2584 3784"));
}

TEST_F(Stepping, NextOffTheEndReturnsToTheHost) {
    const Transcript run = from("guard", 4, {"next", "next", "print round", "continue"});
    EXPECT_THAT(run.text, HasSubstr("Work-item (4,0,0) has finished."));
    EXPECT_THAT(run.text, HasSubstr("at " + source("reduce.c").string() + ":" +
                                    std::to_string(line_of("reduce.c", "enqueue"))));
    EXPECT_THAT(run.values(), ElementsAre("1"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(Stepping, FinishingAWorkItemGoesOnToTheNextHit) {
    const Transcript run = debug({"break " + at(file, "first"), "run", "finish"}, {"reduce"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "first", 0), stop(file, "first", 1)));
}

TEST_F(Stepping, TheBacktraceGoesFromTheKernelToTheHost) {
    const Transcript run = debug(
        {"break weigh", "run", "bt", "up-silently", "up", "print round", "down", "print slot"},
        {"reduce"});
    EXPECT_THAT(run.lines_starting("#"),
                ElementsAre(HasSubstr(" weigh ("), HasSubstr(" reduce ("), HasSubstr(" launch ("),
                            HasSubstr(" main ("), HasSubstr(" launch ("), HasSubstr(" reduce (")));
    EXPECT_THAT(run.values(), ElementsAre("1", "0"));
}

TEST_F(Stepping, ADeferredLaunchShowsWhereItWasMade) {
    const Transcript run =
        debug({"break " + at("queues.cl", "append"), "run", "bt", "print data[0]"},
              {"queues", "user_event"});
    EXPECT_THAT(run.lines_starting("#"),
                ElementsAre(HasSubstr(" append ("), HasSubstr("launched from run")));
    EXPECT_THAT(run.values(), ElementsAre("4"));
}

TEST_F(Stepping, StructsAndVectorsComeBackFromFinishAndCalls) {
    Strings commands{"tbreak make_small",
                     "tbreak make_mixed",
                     "tbreak make_large",
                     "tbreak scale",
                     "tbreak widen",
                     "run",
                     "finish"};
    for (int function = 1; function < 5; ++function) {
        commands.insert(commands.end(), {"continue", "finish"});
    }
    commands.insert(commands.end(),
                    {"print make_mixed(small)", "print scale(scaled, 2)", "continue"});
    const Transcript run = debug(commands, {"run_kernel", "values", "values.cl"});
    EXPECT_THAT(run.values(), ElementsAre("{whole = 7, part = 3.5}", "{weight = 3.5, count = 7000}",
                                          "{cells = {1, 2, 3, 7, 5, 6}}", "{0.5, 1, 1.5, 3.5}",
                                          "{-1, 2, -3, 4, 1, 2, 3, 7}",
                                          "{weight = 3.5, count = 7000}", "{1, 2, 3, 7}"));
    EXPECT_THAT(run.text, HasSubstr("out: 7018 8021 9024 10027"));
}

TEST_F(Stepping, DprintfAndCommandListsRunInEveryWorkItem) {
    write(
        "script",
        "dprintf " + at(file, "store") + ",\"sum %d\\n\", sums[0]\nbreak " + at(file, "guard") +
            " if id >= 14\ncommands\nsilent\nprint $_workitem_global_id[0]\ncontinue\nend\nrun\n");
    const Transcript run = debug({}, {"reduce"}, {"-x", "script"});
    EXPECT_THAT(run.lines_starting("sum "), ElementsAre("sum 2484", "sum 2676"));
    EXPECT_THAT(run.values(), ElementsAre("14", "15"));
    EXPECT_THAT(run.stops(), IsEmpty());
}

} // namespace
} // namespace offload::test::stepping_test
