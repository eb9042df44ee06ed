// A kernel breakpoint that never stops says why.
#include "tests/support/workspace.h"

namespace offload::test::misses_test {
namespace {

const std::string file = "reduce.cl";

class Misses : public Workspace {
protected:
    [[nodiscard]] Strings reasons(Strings commands, const Strings& program = {"reduce"}) const {
        if (!contains(commands, "run")) {
            commands.emplace_back("run");
        }
        return debug(commands, program).lines_starting("gdb-offload: breakpoint");
    }
};

TEST_F(Misses, EachCauseInAKernelThatWasBuilt) {
    EXPECT_THAT(reasons({"break " + at(file, "unused"), "break " + at(file, "unreached"),
                         "break " + at(file, "mine") + " if id == 99",
                         "break " + at(file, "keep") + " if nonsense == 1", "break reduce.cl:999",
                         "break reduce.cl:" + std::to_string(line_of(file, "end") + 1),
                         "break other.cl:3", "break misspelt", "break " + at(file, "publish"),
                         "ignore 9 100", "break " + at(file, "unreached") + " if id == 1"}),
                ElementsAre(HasSubstr("kernel unused was never launched"),
                            HasSubstr("no work-item reached that line"),
                            HasSubstr("condition was never true (id == 99)"),
                            HasSubstr("cannot evaluate its condition"),
                            HasSubstr("line has no code"), HasSubstr("has no code"),
                            HasSubstr("no kernel was built from the text of other.cl"),
                            HasSubstr("the kernels are reduce, unused"),
                            HasSubstr("ignore count took up all 16 hits"),
                            HasSubstr("no work-item reached that line")));
}

TEST_F(Misses, NothingIsSaidOfHostDisabledOrKilledBreakpoints) {
    EXPECT_THAT(reasons({"break harness.h:18", "break " + at(file, "unused"), "disable 2"}),
                IsEmpty());
    EXPECT_THAT(reasons({"break " + at(file, "unused"), "break main", "run", "kill"}), IsEmpty());
}

TEST_F(Misses, ABreakpointSetAfterTheLastLaunch) {
    EXPECT_THAT(reasons({"break " + at("reduce.c", "return"), "run", "break " + at(file, "mine"),
                         "continue"}),
                ElementsAre(HasSubstr("never launched after the breakpoint was set")));
}

TEST_F(Misses, TheAgentWasNotLoaded) {
    EXPECT_THAT(reasons({"unset environment OPENCL_LAYERS", "break " + at(file, "mine")}),
                ElementsAre(HasSubstr("agent was not loaded")));
}

TEST_F(Misses, TheKernelsRanInAnotherChildProcess) {
    write("launcher", "#!/bin/sh\n" + built("devices").string() + " context\n" +
                          built("reduce").string() + "\necho over\n");
    std::filesystem::permissions(path("launcher"), std::filesystem::perms::owner_all);
    EXPECT_THAT(reasons({"break " + at(file, "mine")}, {path("launcher")}),
                ElementsAre(HasSubstr("with --executable-of-interest")));
}

TEST_F(Misses, ALaunchThatIsLeftToTheVendor) {
    REQUIRE_SYCL();
    use_intel_runtime();
    write("k.cl", "__kernel void k(__global int* out) {\n    release_event(create_user_event());\n"
                  "    out[get_global_id(0)] = 4;\n}\n");
    const Transcript run =
        debug({"break k.cl:3", "run"}, split("run_kernel -r 2 -o -cl-std=CL2.0 k k.cl"));
    EXPECT_EQ(run.count("so it will not stop: it enqueues work from the device"), 1U);
    EXPECT_THAT(run.text, HasSubstr("never stopped: the launch of k was left to the vendor"));
    EXPECT_EQ(run.count("out: 4 4 4 4"), 2U);
}

TEST_F(Misses, InfoOffloadBreakpointsAnswersInMidRun) {
    const Transcript run = debug({"break " + at(file, "unused"), "break " + at(file, "mine"), "run",
                                  "info offload breakpoints"},
                                 {"reduce"});
    EXPECT_THAT(run.text, HasSubstr("has not stopped so far: kernel unused was never launched"));
    EXPECT_THAT(run.text, HasSubstr("(" + at(file, "mine") + ") has stopped"));
}

TEST_F(Misses, SyclWithoutDebugInfo) {
    REQUIRE_SYCL();
    EXPECT_THAT(reasons({"break " + at("device_memory.cpp", "square")}, {"device_memory_release"}),
                ElementsAre(HasSubstr("no debug info; build it with -g -O0")));
}

TEST_F(Misses, ASyclKernelThatIsNeverSubmitted) {
    REQUIRE_SYCL();
    EXPECT_THAT(reasons({"break " + at("device_memory.cpp", "never")}, {"device_memory"}),
                ElementsAre(HasSubstr("never launched")));
}

} // namespace
} // namespace offload::test::misses_test
