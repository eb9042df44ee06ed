// From the host's side: stepping into a launch, catchpoints and the history.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

class StepIn : public Workspace {
protected:
    StepIn() { reads_system_debug_info_ = true; }
};

TEST_F(StepIn, StepEntersTheKernelAndItsEndLeadsBack) {
    const Transcript run = debug({"break " + at("reduce.c", "enqueue"), "run", "step", "next",
                                  "print id", "finish", "next", "print status", "continue"},
                                 {"reduce"});
    EXPECT_THAT(run.stops(), ElementsAre(stop("reduce.cl", "id", 0), stop("reduce.cl", "slot", 0)));
    EXPECT_THAT(run.values(), ElementsAre("0", "0"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
}

TEST_F(StepIn, NextStepsOverTheLaunch) {
    const Transcript run = debug(
        {"break " + at("reduce.c", "enqueue"), "run", "next", "info offload kernels"}, {"reduce"});
    EXPECT_THAT(run.stops(), IsEmpty());
    EXPECT_THAT(run.text, HasSubstr("launched 1 time, 0 in the executor"));
}

TEST_F(StepIn, ATaskIsEnteredToo) {
    const Transcript run = debug(
        {"break " + at("task.c", "task"), "run", "step", "next", "next", "backtrace", "continue"},
        {"task"});
    EXPECT_THAT(run.stops(), ElementsAre(stop("reduce.cl", "unused", 0), testing::_));
    EXPECT_THAT(run.lines_starting("#0").back(), HasSubstr(at("task.c", "task")));
}

TEST_F(StepIn, ParallelForIsEntered) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const std::string file = "transform.cpp";
    const Transcript run = debug({"tbreak " + at(file, "parallel_for"), "run", "step", "next",
                                  "print element", "finish", "backtrace", "continue"},
                                 {"transform"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "load", 0), stop(file, "call", 0)));
    EXPECT_THAT(run.values(), ElementsAre("100"));
    EXPECT_THAT(run.lines_starting("#0").back(), HasSubstr(at(file, "submit")));
    EXPECT_THAT(run.text, HasSubstr("results 155 60 30"));
}

TEST_F(StepIn, AQueuesShortcutIsEntered) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const std::string file = "device_memory.cpp";
    EXPECT_THAT(debug({"tbreak " + at(file, "launch"), "run", "step"}, {"device_memory"}).stops(),
                ElementsAre(stop(file, "square", 0)));
}

TEST_F(StepIn, ALaunchIsCaughtAndRemembered) {
    const Transcript run = debug({"offload catch launch other", "offload catch launch red*", "run",
                                  "continue", "print round", "info offload launches"},
                                 {"reduce", "twice"});
    const std::string launch = "reduce(in=buffer of 64 bytes, out=buffer of 64 bytes, sums=32 "
                               "local bytes, settings=(8 bytes)), global 16, local 8";
    EXPECT_THAT(
        run.lines_starting("Catchpoint 2: "),
        ElementsAre("Catchpoint 2: launch 1, " + launch, "Catchpoint 2: launch 2, " + launch));
    EXPECT_THAT(run.values(), ElementsAre("2"));
    EXPECT_THAT(run.lines_starting("1    "), ElementsAre("1    " + launch));
}

TEST_F(StepIn, ACallIsCaughtByName) {
    const Transcript run = debug(
        {"offload catch api clNothing", "offload catch api clCreateBuffer", "run"}, {"reduce"});
    EXPECT_THAT(run.text, HasSubstr("\"clNothing\" is no function"));
    EXPECT_THAT(run.lines_starting("Catchpoint 1: "),
                ElementsAre(testing::AllOf(HasSubstr("clCreateBuffer("), HasSubstr("size=64"),
                                           HasSubstr("CL_MEM_WRITE_ONLY"))));
}

TEST_F(StepIn, TheFirstFailureIsCaught) {
    const Transcript run = debug({"offload catch error", "run"},
                                 {"run_kernel", "-g", "7", "-l", "4", "million", "large.cl"});
    EXPECT_THAT(run.lines_starting("Catchpoint 1: "),
                ElementsAre(testing::AllOf(HasSubstr("clEnqueueNDRangeKernel("),
                                           HasSubstr("local_work_size={4}"),
                                           HasSubstr("CL_INVALID_WORK_GROUP_SIZE"))));
    EXPECT_THAT(run.text, HasSubstr(" in main (argc="));
}

} // namespace
} // namespace offload::test
