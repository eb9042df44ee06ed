// Debugging target regions, under LLVM's runtime and GCC's.
#include "tests/support/workspace.h"

namespace offload::test::openmp_test {
namespace {

using testing::Each;
using testing::SizeIs;

class OpenMp : public Workspace {
protected:
    OpenMp() { reads_system_debug_info_ = true; }
};

const std::string file = "regions.c";
const std::string fortran = "fortran.f90";

std::string region(const std::string& marker, const std::string& name = file) {
    return (name == file ? "main" : "MAIN") + ("_region_" + std::to_string(line_of(name, marker)));
}

TEST_F(OpenMp, ALineStopsInTheDevicesCopy) {
    const Transcript run = debug({"break " + at(file, "scale") + " if i == 9", "run", "next",
                                  "print scaled", "step", "print value", "backtrace", "finish",
                                  "info locals", "print $_omp_team()", "continue"},
                                 {"regions"});
    EXPECT_THAT(run.values(), ElementsAre("27", "27", "54", "1"));
    EXPECT_THAT(run.lines_starting("[region"),
                Each("[region " + region("loop") + ", device 0, team 1 of 2, thread 0 of 1]"));
    EXPECT_THAT(run.lines_starting("#"),
                ElementsAre(HasSubstr("twice (value=27)"), HasSubstr(region("loop") + " (n=16"),
                            HasSubstr("launched from main ()")));
    EXPECT_THAT(run.text, Not(HasSubstr(".omp")));
    EXPECT_THAT(run.text, Not(HasSubstr("_tid.")));
    EXPECT_THAT(run.text, HasSubstr("6 18 722"));
}

TEST_F(OpenMp, ALineStopsOnceInEachIteration) {
    write("all.gdb", "run\nwhile $_isvoid($_exitcode)\nprint i\ncontinue\nend\n");
    const Transcript run = debug({"break " + at(file, "store"), "source all.gdb"}, {"regions"});
    Strings all;
    for (int index = 0; index < 16; ++index) {
        all.push_back(std::to_string(index));
    }
    EXPECT_THAT(run.values(), testing::UnorderedElementsAreArray(all));
}

TEST_F(OpenMp, NoOtherThreadStealsAStep) {
    const Transcript run = debug({"break " + at(file, "own"), "run", "print $_omp_thread()", "next",
                                  "next", "print own", "print $_omp_thread()"},
                                 {"regions"});
    const Strings stops = run.lines_starting("[region");
    ASSERT_THAT(stops, SizeIs(3));
    EXPECT_THAT(stops, Each(stops[0]));
    EXPECT_THAT(run.values(), ElementsAre(run.values().at(0), "3", run.values().at(0)));
}

TEST_F(OpenMp, StepEntersTheRegionAndItsEndLeadsBack) {
    const Transcript loop = debug({"break " + at(file, "loop"), "run", "step"}, {"regions"});
    EXPECT_THAT(loop.lines_starting("[region"), ElementsAre(HasSubstr(region("loop"))));
    EXPECT_THAT(loop.text, HasSubstr("@scale"));

    const Transcript single = debug({"break " + at(file, "single"), "run", "step", "next",
                                     "print sum", "next", "next", "next", "next", "print sum"},
                                    {"regions"});
    EXPECT_THAT(single.text, HasSubstr("@print"));
    EXPECT_THAT(single.values(), ElementsAre(HasSubstr("361"), "722"));
}

TEST_F(OpenMp, ADirectiveStopsOnceForEachLaunch) {
    const Transcript run =
        debug({"break " + at(file, "loop"), "break " + at(file, "pair"),
               "break " + at(file, "single"), "run", "continue", "continue", "continue"},
              {"regions"});
    EXPECT_THAT(run.text, HasSubstr("exited normally"));
    for (const char* marker : {"@loop", "@pair", "@single"}) {
        EXPECT_GE(run.count(marker), 1U) << marker;
    }
}

TEST_F(OpenMp, ALaunchIsCaughtAndListed) {
    const Transcript run = debug(
        {"offload catch launch", "run", "continue", "info offload launches", "step", "backtrace"},
        {"regions"});
    EXPECT_THAT(run.lines_starting("1    "), ElementsAre(HasSubstr("from: b[0:n] of 128 bytes")));
    EXPECT_THAT(run.lines_starting("2    "), ElementsAre(HasSubstr(region("pair"))));
    EXPECT_THAT(run.lines_starting("#0").back(), HasSubstr(region("pair")));
}

TEST_F(OpenMp, BuffersShowBothCopies) {
    const Transcript run =
        debug({"break " + at(file, "second"), "run", "info offload buffers"}, {"regions"});
    EXPECT_THAT(run.lines_starting("sum: "), ElementsAre(HasSubstr("1 element differs")));
    EXPECT_THAT(run.lines_starting("  host "), testing::Contains(HasSubstr("[0] 360")));
    EXPECT_THAT(run.lines_starting("  device "), testing::Contains(HasSubstr("[0] 361")));
    EXPECT_THAT(run.lines_starting("gain: "), ElementsAre(HasSubstr("the copies agree")));
}

TEST_F(OpenMp, AMethodsRegionSeesItsMembers) {
    const Transcript run = debug({"break " + at("correct.cpp", "fill") + " if i == 2999", "run",
                                  "next", "print data_[2999]", "print size_"},
                                 {"correct"});
    EXPECT_THAT(run.values(), ElementsAre("2999.5", "3000"));
    EXPECT_THAT(run.text, HasSubstr("[region fill_region_"));
}

TEST_F(OpenMp, TheCpuDeviceCanBeDemanded) {
    const Transcript run =
        debug({"break main", "run", "print (char*)getenv(\"OMP_TARGET_OFFLOAD\")",
               "print (char*)getenv(\"LIBOMPTARGET_DEVICETYPE\")", "continue"},
              {"regions"}, {"--device", "cpu"});
    EXPECT_THAT(run.values(), ElementsAre(HasSubstr("MANDATORY"), HasSubstr("cpu")));
    EXPECT_THAT(run.text, HasSubstr("6 18 722"));
}

TEST_F(OpenMp, AFallBackToTheHostIsReported) {
    for (const char* program : {"regions_on_host", "regions_by_gcc", "fortran"}) {
        EXPECT_THAT(debug({"run"}, {program}).text, HasSubstr("fall back to the host")) << program;
        EXPECT_THAT(offload({"preflight", built(program)}).text, HasSubstr("fall back to the host"))
            << program;
    }
    EXPECT_THAT(offload({"preflight", built("regions")}).text, Not(HasSubstr("fall back")));
    environment_["OMP_TARGET_OFFLOAD"] = "disabled";
    EXPECT_THAT(debug({"run"}, {"regions"}).text,
                HasSubstr("falls back to the host, where mapping bugs do not show: "
                          "OMP_TARGET_OFFLOAD disables offloading"));
}

TEST_F(OpenMp, AMissedBreakpointIsExplained) {
    const Transcript run =
        debug({"break " + at(file, "scale") + " if i == 99", "run"}, {"regions"});
    EXPECT_THAT(run.text, HasSubstr("no thread reached that line with i == 99"));
}

TEST_F(OpenMp, FortranIsSteppedAndItsArraysPrinted) {
    const Transcript run =
        debug({"break " + at(fortran, "scale") + " if i == 6", "run", "print a", "print grid",
               "next", "print scaled", "next", "print b(6)", "backtrace", "delete", "continue"},
              {"fortran"});
    EXPECT_THAT(run.values(),
                ElementsAre("(1, 2, 3, 4, 5, 6, 7, 8)", "((1, 2) (3, 4) (5, 6))", "12", "12"));
    EXPECT_THAT(run.lines_starting("[region"), Each(HasSubstr(region("loop", fortran))));
    EXPECT_THAT(run.lines_starting("#"), SizeIs(2));
    EXPECT_THAT(run.text, HasSubstr("5.0\n"));
}

TEST_F(OpenMp, StepEntersAFortranRegion) {
    const Transcript run = debug(
        {"tbreak " + at(fortran, "single"), "run", "step", "next", "print b(1)"}, {"fortran"});
    EXPECT_THAT(run.lines_starting("[region"), SizeIs(2));
    EXPECT_THAT(run.values(), ElementsAre("5"));
}

TEST_F(OpenMp, GdbStopsBeforeAFaultyAccess) {
    const Transcript run =
        debug({"run", "print i", "continue"}, {"mappings", "no_update_to", "1"}, {"--check"});
    EXPECT_THAT(run.text, HasSubstr("stale-mapping: "));
    EXPECT_THAT(run.values(), ElementsAre("5"));
    EXPECT_THAT(run.text, HasSubstr("result: 4950"));
}

TEST_F(OpenMp, GdbStopsBeforeAStaleReadOnTheHost) {
    const Transcript run =
        debug({"run", "backtrace", "continue"}, {"mappings", "not_copied_back", "1"}, {"--check"});
    EXPECT_THAT(run.text, HasSubstr("result = a[7]"));
    EXPECT_THAT(run.text, HasSubstr("not_copied_back ()"));
    EXPECT_THAT(run.text, HasSubstr("result: 7"));
}

TEST_F(OpenMp, GdbStopsAtARace) {
    const Transcript run = debug({"run", "backtrace", "continue"}, {"race", "1"}, {"--check"});
    EXPECT_THAT(run.text, HasSubstr("data-race: "));
    EXPECT_THAT(run.lines_starting("#"), testing::Contains(HasSubstr(at("race.c", "race"))));
}

TEST_F(OpenMp, BreakpointsWorkBesideTheChecks) {
    const Transcript run = debug({"break " + at(file, "scale") + " if i == 9", "run", "next",
                                  "print scaled", "next", "print b[9]", "continue"},
                                 {"regions"}, {"--check"});
    EXPECT_THAT(run.values(), ElementsAre("27", "54"));
    EXPECT_THAT(run.text, HasSubstr("gdb-offload: no findings."));
}

} // namespace
} // namespace offload::test::openmp_test
