// What users are used to in gdb holds in kernels too.
#include "tests/support/terminal.h"
#include "tests/support/workspace.h"

#include <regex>
#include <thread>

namespace offload::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::StartsWith;

class GdbHabits : public Workspace {
protected:
    GdbHabits() { write("habits.c", read_file(source("habits.c"))); }

    /// "LEVEL FUNCTION" for each frame that gdb printed.
    static Strings frames_in(const Transcript& run) {
        static const std::regex pattern(R"(#(\d+) +(?:0x\w+ in )?(\S+) .*)");
        Strings frames;
        for (const std::string& line : run.lines_starting("#")) {
            frames.push_back(std::regex_replace(line, pattern, "$1 $2"));
        }
        return frames;
    }

    [[nodiscard]] Command interactive(const Strings& program) const {
        Strings words{
            built("gdb-offload"),    "--gdb", gdb_under_test(), "-q",   "-nx",         "-iex",
            "set style enabled off", "-iex",  "set width 0",    "-iex", "set height 0"};
        words.insert(words.end(), program.begin(), program.end());
        return command(words);
    }

    /// Resumes and interrupts the program until gdb says `until`, since only time brings a launch
    /// to the fast copy.
    static std::string interrupt_fast_copy(Terminal& terminal, const std::string& until) {
        std::string said;
        for (int tries = 0; tries < 100 && !contains(said, until); ++tries) {
            terminal.type("continue\n");
            terminal.await("Continuing.");
            std::this_thread::sleep_for(std::chrono::seconds(1));
            terminal.type("\x03");
            said = terminal.await("(gdb) ");
        }
        return said;
    }
};

TEST_F(GdbHabits, FramesHaveTheSameNumbersEverywhere) {
    const Transcript run = debug(
        {"offload catch api clEnqueueNDRangeKernel", "run", "bt", "break weigh", "continue", "bt",
         "frame 2", "print round", "up", "down 2", "interpreter-exec mi -stack-info-depth",
         "interpreter-exec mi \"-stack-list-frames 2 2\"", "frame 0", "finish"},
        {"reduce"});
    EXPECT_THAT(frames_in(run), ElementsAre("1 launch", "0 clEnqueueNDRangeKernel", "1 launch",
                                            "2 main", "0 weigh", "1 reduce", "2 launch", "3 main",
                                            "2 launch", "3 main", "1 reduce", "0 weigh"));
    EXPECT_THAT(run.text, AllOf(HasSubstr("depth=\"4\""), HasSubstr("func=\"launch\"")));
    EXPECT_THAT(run.values(), ElementsAre("1", "300"));
}

TEST_F(GdbHabits, StepsGoOnFromACatchpointAndABacktraceReachesANewerThread) {
    const Transcript run = debug(
        {"offload catch api clEnqueueNDRangeKernel", "run", "step", "continue", "step", "bt",
         "delete", "offload catch api clEnqueueReadBuffer", "continue", "next", "print answer"},
        {"habits", "thread"});
    EXPECT_EQ(run.count("work-item (0,0,0)"), 2U);
    EXPECT_THAT(run.lines_starting("#"), Contains(StartsWith("#3 ")));
    EXPECT_THAT(run.text, AllOf(Not(HasSubstr("offload::")), Not(HasSubstr("corrupt"))));
    EXPECT_THAT(run.values(), ElementsAre("42"));
}

TEST_F(GdbHabits, ABreakpointInARawStringStaysOutOfTheHostsCode) {
    const std::string line = at("habits.c", "double");
    const Transcript run = debug(
        {"offload break " + line + " item 2", "break " + line + " -force-condition if id == 3",
         "offload break " + line + " item 9", "run", "print data[id]", "continue", "continue"},
        {"habits"});
    EXPECT_THAT(run.stops(),
                ElementsAre(stop("habits.c", "double", 2), stop("habits.c", "double", 3)));
    EXPECT_THAT(run.values(), ElementsAre("23"));
    EXPECT_THAT(run.text, HasSubstr("never stopped: its condition was never true"));
}

TEST_F(GdbHabits, AMissIsJudgedByTheWholeRun) {
    const std::string line = at("habits.c", "double");
    const Transcript forked = debug(
        {"set follow-fork-mode child", "offload break " + line + " item 1", "run", "continue"},
        {"habits", "fork"});
    EXPECT_THAT(forked.stops(), ElementsAre(stop("habits.c", "double", 1)));
    EXPECT_THAT(forked.text, Not(HasSubstr("never stopped")));

    const Transcript disabled =
        debug({"break " + at("reduce.cl", "store"), "disable 1",
               "break " + at("reduce.c", "return"), "run", "enable 1", "continue"},
              {"reduce"});
    EXPECT_THAT(disabled.text, HasSubstr("never stopped: it was disabled for part of the run"));
}

TEST_F(GdbHabits, AWorkItemCanBeChosenWhileAWaitingOneIsInView) {
    const Transcript run = debug({"offload break " + at("reduce.cl", "mine") + " item 5", "run",
                                  "offload item 2", "offload item 7", "print mine", "continue"},
                                 {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("321"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(GdbHabits, OnlyAWatchpointEndsWithItsWorkItem) {
    const std::string line = at("habits.c", "double");
    const Transcript run = debug({"break " + line, "run", "watch id", "delete", "break " + line,
                                  "continue", "print id", "set can-use-hw-watchpoints 0",
                                  "watch data[id]", "continue", "continue", "print id"},
                                 {"habits"});
    EXPECT_THAT(run.lines_starting("New value = "), ElementsAre("New value = 44"));
    EXPECT_THAT(run.values(), ElementsAre("1", "2"));
}

TEST_F(GdbHabits, CdAndCoreFiles) {
    std::filesystem::create_directory(path("data"));
    std::filesystem::rename(path("reduce.cl"), path("data/reduce.cl"));
    EXPECT_THAT(
        debug({"break " + at("reduce.cl", "keep"), "run", "print mine"}, {"reduce"}, {"--cd=data"})
            .values(),
        ElementsAre("300"));

    ASSERT_EQ(debug({"break main", "run", "set var answer = 17", "gcore dump"}, {"habits"}).status,
              0);
    const Transcript run = offload({"--gdb", gdb_under_test(), "-nx", built("habits"), "dump",
                                    "-batch", "-ex", "print answer"});
    EXPECT_THAT(run.values(), ElementsAre("17"));
}

TEST_F(GdbHabits, AnAttachSaysWhatCanStop) {
    // The script lets any process attach, since some systems allow that only to a parent.
    write("wait.py", "import ctypes, os\n"
                     "ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1))\n"
                     "print('ready', flush=True)\n"
                     "input()\n");
    Terminal program(command({"python3", "wait.py"}));
    program.await("ready");
    const Transcript run = offload({"--gdb", gdb_under_test(), "-nx", "-batch",
                                    "--pid=" + std::to_string(program.pid()), "-ex", "break k.cl:3",
                                    "-ex", "info offload breakpoints"});
    EXPECT_THAT(run.text, AllOf(HasSubstr("can stop in the host's code"),
                                HasSubstr("kernels and `offload catch` cannot stop"),
                                HasSubstr("gdb attached to the process after it had started"),
                                Not(HasSubstr("kernels run and stop"))));
}

TEST_F(GdbHabits, CtrlCInTheFastCopyStopsInTheNextGroup) {
    Terminal terminal(
        interactive({built("run_kernel"), "-g", "4000000", "-l", "4", "slow", "long.cl"}));
    terminal.await("(gdb) ");
    terminal.ask("offload break " + at("long.cl", "mixed") + " item 3000000");
    terminal.ask("run");
    EXPECT_THAT(interrupt_fast_copy(terminal, "optimised code"),
                AllOf(HasSubstr(at("long.cl", "first")), HasSubstr("local id (0,0,0)")));
    terminal.ask("next");
    EXPECT_THAT(terminal.ask("print mixed == $_workitem_global_id[0]"), HasSubstr("= 1"));
}

TEST_F(GdbHabits, CtrlCInAGroupThatNeverEndsNamesTheLoop) {
    Terminal terminal(
        interactive({built("run_kernel"), "-g", "200000", "-l", "8", "stuck", "long.cl"}));
    terminal.await("(gdb) ");
    terminal.ask("offload break " + at("long.cl", "settled") + " item 0");
    terminal.ask("run");
    EXPECT_THAT(interrupt_fast_copy(terminal, "is in the loop"),
                HasSubstr("work-item (150005,0,0) is in the loop at " + at("long.cl", "settle")));
    EXPECT_THAT(terminal.ask("bt"), AllOf(HasSubstr(at("long.cl", "settle")), HasSubstr("#1 ")));
}

TEST_F(GdbHabits, ASecondRunCutsALongLaunchShort) {
    const Transcript run =
        offload({"check", "--checks", "memory", "--diagnose", "hang", "--launch-count", "1", "--",
                 built("run_kernel"), "-g", "4000000", "-l", "4", "slow", "long.cl"});
    EXPECT_THAT(run.text, AllOf(HasSubstr("launch 1 is long"),
                                HasSubstr("of kernel slow at " + at("long.cl", "rounds"))));
}

// Emacs gives up unless MI comes first, and Vim moves its cursor only for a record with a frame.
TEST_F(GdbHabits, AnEditorIsToldOfAStepIntoAKernel) {
    Terminal terminal(interactive({"-i=mi", built("reduce")}));
    EXPECT_THAT(terminal.await("(gdb)"), StartsWith("~"));
    terminal.type("-break-insert " + at("reduce.c", "enqueue") + "\n-exec-run\n");
    terminal.await("*stopped");
    terminal.type("-exec-step\n");
    terminal.await("=thread-selected");
    EXPECT_THAT(terminal.await("\n"), HasSubstr("func=\"reduce\""));
}

TEST_F(GdbHabits, SyclBodiesAreEnteredAndTheirCapturesWatched) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const std::string file = "captures.cpp";
    const Transcript run = debug({"tbreak " + at(file, "lambda"),
                                  "run",
                                  "step",
                                  "bt",
                                  "info locals",
                                  "watch totals[0]",
                                  "continue",
                                  "tbreak " + at(file, "raise"),
                                  "continue",
                                  "watch own",
                                  "continue",
                                  "delete",
                                  "tbreak " + at(file, "add"),
                                  "continue",
                                  "watch sum",
                                  "continue",
                                  "delete",
                                  "tbreak " + at(file, "functor"),
                                  "continue",
                                  "step",
                                  "watch out[0]",
                                  "continue",
                                  "continue"},
                                 {"captures"});
    EXPECT_THAT(run.stops(),
                AllOf(Contains(stop(file, "first", 0)), Contains(stop(file, "fill", 0))));
    EXPECT_THAT(frames_in(run), Contains("1 main"));
    EXPECT_THAT(run.lines_starting("totals = 0x"), testing::SizeIs(1));
    EXPECT_THAT(run.lines_starting("New value = "),
                ElementsAre("New value = 40", "New value = 42", "New value = 42", "New value = 7"));
    EXPECT_THAT(run.text, HasSubstr("totals 41 8"));
}

} // namespace
} // namespace offload::test
