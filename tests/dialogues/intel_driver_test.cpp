// Intel's real OpenCL driver, with no GPU behind it. A layer does its copies, and only the
// executor's launches have an effect.
#include "tests/support/checker.h"
#include "tests/support/intel_gpu.h"

namespace offload::test::intel_driver_test {
namespace {

using testing::Contains;
using testing::SizeIs;

const std::string file = "gpu_memory.cpp";
/// The total is 100 plus twice the sum of 5 * index over 32 indices.
const std::string right_total = "total 5060\n";

class IntelDriver : public Checker {
protected:
    void SetUp() override {
        if (!file_exists(built("gpu_memory"))) {
            ASSERT_FALSE(environment_value("CI")) << "CI needs Intel's GPU driver";
            GTEST_SKIP() << "no copy of Intel's GPU driver; scripts/setup unpacks one";
        }
        const Path driver = OFFLOAD_INTEL_GPU;
        write("vendors/intel.icd", (driver / "lib/libigdrcl.so").string() + "\n");
        on_cpu_ = environment_;
        environment_["OCL_ICD_VENDORS"] = path("vendors");
        environment_["LD_LIBRARY_PATH"] = driver / "lib";
        environment_["OPENCL_LAYERS"] = built("libusm_copies.so");
        simulate_arc_card(environment_);
    }

    void expect_stop_with_right_values(const std::string& route) const {
        const Transcript run =
            debug({"break " + at(file, "add") + " if i == 3", "run", "print value",
                   "print table->values[2]", "print shared[4]", "continue"},
                  {"gpu_memory"});
        EXPECT_THAT(run.text, HasSubstr(route));
        EXPECT_THAT(run.stops(), ElementsAre(stop(file, "add", 3)));
        EXPECT_THAT(run.text, testing::ContainsRegex(", main_lambda_[0-9]+ \\(this="));
        EXPECT_THAT(run.values(), ElementsAre("140", "10", "20"));
        EXPECT_THAT(run.text, HasSubstr("device pointer: 1\nshared: 15\n" + right_total));
        EXPECT_THAT(run.text, Not(HasSubstr("SIGSEGV")));
    }

    EnvironmentChanges on_cpu_;
};

TEST_F(IntelDriver, AReductionOverDeviceUsmStopsAndEndsRight) {
    expect_stop_with_right_values("the program keeps its GPU");
}

TEST_F(IntelDriver, AProgramWithCodeForAGpuStopsOnTheCpuToo) {
    environment_ = on_cpu_;
    expect_stop_with_right_values("on the CPU");
}

TEST_F(IntelDriver, ARealCrashStillStops) {
    for (const auto& [fault, marker] :
         {std::pair{"null", "null"}, {"device-pointer", "device_pointer"}}) {
        const Transcript run = debug({"run"}, {"gpu_memory", fault}, {"--no-rerun"});
        EXPECT_EQ(run.count("received signal SIGSEGV"), 1U) << fault;
        EXPECT_THAT(run.text, HasSubstr(at(file, marker) + "\n"));
    }
    EXPECT_THAT(debug({"run"}, {"gpu_memory", "stack"}, {"--no-rerun"}).text,
                testing::ContainsRegex("received signal SIGSEGV[^\n]*\n[^\n]*recurse \\("));
}

TEST_F(IntelDriver, DeviceUsmIsChecked) {
    const Report correct = report_on({"gpu_memory"});
    EXPECT_THAT(correct.output, HasSubstr(right_total));
    EXPECT_EQ(correct.status, 0);

    for (const auto& [fault, kind, marker] :
         {std::tuple{"overrun", "out-of-bounds", "load"},
          {"device-pointer", "device-pointer-on-host", "device_pointer"}}) {
        const Report report = report_on({"gpu_memory", fault});
        ASSERT_THAT(report.findings, SizeIs(1)) << fault;
        EXPECT_EQ(report.findings[0].kind, kind);
        EXPECT_THAT(report.findings[0].places, Contains(at(file, marker)));
    }
}

TEST_F(IntelDriver, CallsThatAreNotSeenMakeTheRunIncomplete) {
    const Report launch = report_on({"intel_extensions", "count", "host.cl"});
    EXPECT_THAT(launch.output,
                HasSubstr("1 launch of produce, because it was made with clEnqueueNDCountKernel"));
    EXPECT_THAT(launch.findings, IsEmpty());
    EXPECT_EQ(launch.status, 16);

    const Report other = report_on({"intel_extensions", "verify", "host.cl"});
    EXPECT_THAT(other.output, HasSubstr("status -30\n"));
    EXPECT_THAT(other.output, HasSubstr("called clEnqueueVerifyMemoryINTEL"));
    EXPECT_EQ(other.checked, 2U);
    EXPECT_EQ(other.status, 16);
}

} // namespace
} // namespace offload::test::intel_driver_test
