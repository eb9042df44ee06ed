// A C program that calls Level Zero directly, on our CPU driver and on Intel's GPU driver.
#include "tests/support/checker.h"
#include "tests/support/intel_gpu.h"

namespace offload::test {
namespace {

using testing::Contains;
using testing::SizeIs;

const std::string host = "ze_scenarios.c";
const std::string kernels_file = "ze_kernels.cl";
const std::string reversed_twice = "result: 30 20 10 0 120\nresult: 0 100 200 300 1500\n";
const std::string doubled = "result: 200 202 204 206 230\n";

class Direct : public Checker {
protected:
    void SetUp() override {
        if (!file_exists(built("ocl-100/ze_kernels.spv"))) {
            ASSERT_FALSE(environment_value("CI")) << "CI needs llvm-spirv-19";
            GTEST_SKIP() << "no llvm-spirv-19; scripts/setup installs it";
        }
        use_modules("ocl-100");
    }

    void use_modules(const std::string& form) const {
        std::filesystem::copy(built(form), path(),
                              std::filesystem::copy_options::overwrite_existing |
                                  std::filesystem::copy_options::recursive);
    }

    void expect_conditional_stop(const std::string& route) const {
        const Transcript run = debug({"break " + at(kernels_file, "result") + " if id == 5", "run",
                                      "print mine", "print tile[3]", "print factor", "continue",
                                      "print mine", "continue", "info offload launches"},
                                     {"ze_scenarios", "recorded"});
        EXPECT_THAT(run.text, HasSubstr(route));
        EXPECT_THAT(run.stops(),
                    ElementsAre(stop(kernels_file, "result", 5), stop(kernels_file, "result", 5)));
        EXPECT_THAT(run.values(), ElementsAre("50", "70", "10", "600"));
        EXPECT_THAT(run.text, HasSubstr(reversed_twice));
        EXPECT_EQ(run.status, 0);
    }

    void expect_clean(const std::string& scenario, const std::string& result) const {
        const Report report = report_on({"ze_scenarios", scenario});
        EXPECT_THAT(report.output, HasSubstr(result)) << scenario;
        EXPECT_EQ(report.status, 0) << scenario;
    }

    void expect_finding(const std::string& scenario, const std::string& kind,
                        const std::string& place) const {
        const Report report = report_on({"ze_scenarios", scenario, "bug"});
        ASSERT_THAT(report.findings, SizeIs(1)) << scenario;
        EXPECT_EQ(report.findings[0].kind, kind);
        EXPECT_THAT(report.findings[0].places, Contains(place));
    }

    void expect_orders_followed() const {
        expect_clean("recorded", reversed_twice);
        expect_clean("barrier", doubled);
        expect_clean("two_lists", doubled);
        expect_clean("host_event", "ready early: 0\n" + doubled);
        expect_clean("reset", "result: 100 101 102 103 115\n");
        expect_finding("reset", "host-race", at(host, "reset"));
        expect_finding("recorded", "host-race", at("ze_harness.h", "show"));
        expect_finding("barrier", "kernel-race", at(kernels_file, "consume"));
        expect_finding("two_lists", "kernel-race", at(kernels_file, "consume"));
        expect_finding("host_event", "deadlock", at(host, "wait_for_done"));
    }

    void expect_modules_followed() const {
        expect_clean("constants", "result: 500 501 502 503 515\n");
        for (const char* scenario : {"linked_later", "linked_at_once"}) {
            const Transcript run =
                debug({"break " + at("ze_library.cl", "triple") + " if value == 2", "run",
                       "backtrace", "finish", "continue"},
                      {"ze_scenarios", scenario});
            EXPECT_THAT(run.lines_starting("#1"),
                        ElementsAre(HasSubstr(at("ze_caller.cl", "call"))));
            EXPECT_THAT(run.stops(), Contains(stop("ze_library.cl", "triple", 2))) << scenario;
            EXPECT_THAT(run.values(), ElementsAre("6"));
            EXPECT_THAT(run.text, HasSubstr("result: 0 3 6 9 45\n"));
        }
    }
};

class LevelZeroOnCpu : public Direct {};

TEST_F(LevelZeroOnCpu, AConditionStopsInEachRunOfAList) {
    expect_conditional_stop("on the CPU");
}

TEST_F(LevelZeroOnCpu, TheNewerLoaderAndDebugInfoWorkToo) {
    environment_["LD_LIBRARY_PATH"] = Path(OFFLOAD_LEVEL_ZERO_PREFIX) / "lib";
    use_modules("nonsemantic-shader-200");
    expect_conditional_stop("on the CPU");
}

TEST_F(LevelZeroOnCpu, EventsBarriersAndFencesOrderCommands) {
    expect_orders_followed();
}

TEST_F(LevelZeroOnCpu, ConstantsAndLinkedModulesAreFollowed) {
    expect_modules_followed();
    expect_clean("native", "result: 100 101 102 103 115\n");
}

TEST_F(LevelZeroOnCpu, MemoryIsChecked) {
    const Report copies = report_on({"ze_scenarios", "copies"});
    EXPECT_THAT(copies.output, HasSubstr("result: 7 1 7 3 7\n"));
    EXPECT_THAT(copies.findings, IsEmpty());
    expect_finding("copies", "out-of-bounds", at(host, "long_copy"));
    expect_finding("leak", "leak", at("ze_harness.h", "shared"));
}

TEST_F(LevelZeroOnCpu, AnUncheckedOverrunStopsOnTheKernelsLine) {
    const Transcript run =
        debug({"run"}, {"ze_scenarios", "wild"}, {"--all-launches", "--no-rerun"});
    EXPECT_THAT(run.text, HasSubstr("SIGSEGV"));
    EXPECT_THAT(run.stops(), ElementsAre(stop(kernels_file, "produce", 1024)));
}

TEST_F(LevelZeroOnCpu, StepEntersTheLaunchThatAListRuns) {
    const Transcript run = debug({"tbreak " + at(host, "execute_reverse"), "run", "step", "next",
                                  "print id", "finish", "backtrace", "continue"},
                                 {"ze_scenarios", "recorded"});
    EXPECT_THAT(run.stops(), SizeIs(2));
    EXPECT_THAT(run.values(), ElementsAre("0"));
    EXPECT_THAT(run.lines_starting("#0").back(), HasSubstr(at(host, "execute_reverse")));
    EXPECT_THAT(run.text, HasSubstr(reversed_twice));
}

TEST_F(LevelZeroOnCpu, CallsLaunchesAndErrorsAreCaught) {
    const Transcript run =
        debug({"offload catch api zeCommandListAppendLaunchKernel", "offload catch launch reverse",
               "run", "continue", "continue", "info offload launches", "info offload kernels"},
              {"ze_scenarios", "recorded"});
    EXPECT_THAT(run.text, HasSubstr("hKernel=reverse, pLaunchFuncArgs={4, 1, 1}"));
    EXPECT_THAT(run.text, HasSubstr("reverse(data=buffer of 64 bytes"));
    EXPECT_THAT(run.text, HasSubstr("factor=10"));

    EXPECT_THAT(debug({"offload catch error", "run"}, {"ze_scenarios", "misuse"}).text,
                testing::ContainsRegex("zeModuleCreate\\(.*failed with ZE_RESULT_ERROR_"));
}

TEST_F(LevelZeroOnCpu, WrongCallsGetErrors) {
    const Transcript run = debug({"run"}, {"ze_scenarios", "misuse"});
    EXPECT_THAT(run.text, HasSubstr("sampler: 0x78000003\ndone\n"));
    EXPECT_THAT(run.text, HasSubstr("unlinked: 0x78000018\nhalf a link: 0x70000005\n"));
    EXPECT_THAT(run.text, Not(HasSubstr(": 0\n")));
    EXPECT_EQ(run.count("zeSamplerCreate is not supported"), 1U);

    const Report report = report_on({"ze_scenarios", "misuse"});
    EXPECT_THAT(report.output, HasSubstr("done\n"));
    EXPECT_THAT(report.findings,
                Contains(testing::Field(&Found::places, Contains(at(host, "unset")))));
}

TEST_F(LevelZeroOnCpu, AccessesAreAnalysed) {
    const Transcript run = offload({"access", "--", built("ze_scenarios"), "barrier"});
    EXPECT_THAT(run.text, HasSubstr(doubled));
    EXPECT_THAT(run.text, HasSubstr(at(kernels_file, "consume")));
    EXPECT_EQ(run.status, 0);
}

/// Only the executor's launches have an effect there, so a right result shows that it ran them.
class LevelZeroOnIntel : public Direct {
protected:
    void SetUp() override {
        Direct::SetUp();
        const Path driver = OFFLOAD_INTEL_GPU;
        if (!file_exists(driver / "ze/libze_intel_gpu.so.1")) {
            ASSERT_FALSE(environment_value("CI")) << "CI needs Intel's GPU driver";
            GTEST_SKIP() << "no copy of Intel's GPU driver; scripts/setup unpacks one";
        }
        environment_["LD_LIBRARY_PATH"] =
            (driver / "lib").string() + ":" + (driver / "ze").string();
        simulate_arc_card(environment_);
    }
};

TEST_F(LevelZeroOnIntel, AConditionStopsInEachRunOfAList) {
    expect_conditional_stop("the program keeps its GPU");
}

TEST_F(LevelZeroOnIntel, EventsBarriersAndFencesOrderCommands) {
    expect_orders_followed();
}

TEST_F(LevelZeroOnIntel, ConstantsAndLinkedModulesAreFollowed) {
    expect_modules_followed();
}

TEST_F(LevelZeroOnIntel, CompareSeesThatTheSimulatedCardRunsNothing) {
    command_ = "compare";
    const Report report = report_on({"ze_scenarios", "recorded"});
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kind, "device-mismatch");
    EXPECT_EQ(report.findings[0].message,
              "data[0] is 0 on the device and 30 in the executor, and 15 more numbers differ");
    EXPECT_EQ(report.findings[0].places[0], at(kernels_file, "result"));
    EXPECT_EQ(report.checked, 2U);
    expect_clean("unchanged", "result: 100 101 102 103 115\n");
}

TEST_F(LevelZeroOnIntel, DeviceMemoryHasItsTrueBounds) {
    const Report report = report_on({"ze_scenarios", "overrun", "bug"});
    ASSERT_THAT(report.findings, SizeIs(2));
    EXPECT_EQ(report.findings[0].kind, "out-of-bounds");
    EXPECT_THAT(report.findings[0].places, Contains(at(kernels_file, "produce")));
}

TEST_F(LevelZeroOnIntel, ANativeBinaryIsLeftToTheVendorUnlessItsSpirvWasSeen) {
    ASSERT_EQ(execute({built("ze_scenarios"), "native"}).status, 0);
    const Report unseen = report_on({"ze_scenarios", "native"});
    EXPECT_THAT(unseen.output, HasSubstr("binary"));
    EXPECT_EQ(unseen.skipped, 1U);
    EXPECT_EQ(unseen.status, 16);

    std::filesystem::remove(path("ze_kernels.bin"));
    expect_clean("native", "result: 100 101 102 103 115\n");
}

TEST_F(LevelZeroOnIntel, AListThatCannotBeRepeatedMakesTheRunIncomplete) {
    const Report report = report_on({"ze_scenarios", "indirect"});
    EXPECT_THAT(report.output, HasSubstr("zeCommandListAppendLaunchKernelIndirect"));
    EXPECT_THAT(report.findings, IsEmpty());
    EXPECT_EQ(report.status, 16);
}

} // namespace
} // namespace offload::test
