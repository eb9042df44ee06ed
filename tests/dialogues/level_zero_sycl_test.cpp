// DPC++ programs on their Level Zero backend, with our CPU driver and with Intel's GPU driver.
#include "tests/support/checker.h"
#include "tests/support/intel_gpu.h"

namespace offload::test {
namespace {

class SyclOnLevelZero : public Checker {
protected:
    void SetUp() override {
        REQUIRE_SYCL();
        environment_["ONEAPI_DEVICE_SELECTOR"] = "level_zero:*";
        environment_["LD_LIBRARY_PATH"] = Path(OFFLOAD_LEVEL_ZERO_PREFIX) / "lib";
    }
};

TEST_F(SyclOnLevelZero, AConditionStopsWithTheRightValues) {
    const std::string file = "transform.cpp";
    const Transcript run = debug(
        {"break " + at(file, "store") + " if index == 5", "run", "print in[index]", "continue"},
        {"transform", "gpu"});
    EXPECT_THAT(run.text, HasSubstr("Level Zero"));
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "store", 5)));
    EXPECT_THAT(run.values(), ElementsAre("105"));
    EXPECT_THAT(run.text, HasSubstr("on a GPU\nresults 155 60 30"));
}

TEST_F(SyclOnLevelZero, EachFaultIsFoundOnce) {
    EXPECT_EQ(report_on({"sycl_faults"}).status, 0);
    Strings expected;
    for (const Expected& fault : expected_in("sycl_faults.cpp")) {
        // Through Level Zero, a buffer's kernels never use the program's own memory.
        if (fault.name != "before_write_back") {
            expected.push_back(fault.kind);
        }
    }
    Strings found;
    for (const Found& finding : report_on({"sycl_faults", "bug"}).findings) {
        found.push_back(finding.kind);
    }
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
}

TEST_F(SyclOnLevelZero, IsTheDefaultOnIntelsDriver) {
    if (!file_exists(built("libze_copies.so"))) {
        ASSERT_FALSE(environment_value("CI")) << "CI needs Intel's GPU driver";
        GTEST_SKIP() << "no copy of Intel's GPU driver; scripts/setup unpacks one";
    }
    simulate_arc_card(environment_);
    environment_["ONEAPI_DEVICE_SELECTOR"] = std::nullopt;
    environment_["ZE_ENABLE_ALT_DRIVERS"] = built("libze_copies.so");
    *environment_["LD_LIBRARY_PATH"] += ":" OFFLOAD_INTEL_GPU "/lib:" OFFLOAD_INTEL_GPU "/ze";

    // DPC++ fills memory with a kernel here, which has an effect only if the executor runs it.
    const std::string file = "gpu_memory.cpp";
    const Transcript run = debug({"break " + at(file, "add") + " if i == 3", "run", "print value",
                                  "print table->values[2]", "continue"},
                                 {"gpu_memory"}, {"--all-launches"});
    EXPECT_THAT(run.text, HasSubstr("through Level Zero"));
    EXPECT_THAT(run.values(), ElementsAre("140", "10"));
    EXPECT_THAT(run.text, HasSubstr("device pointer: 1\nshared: 15\ntotal 5060\n"));

    // DPC++ would pool these small allocations, and so hide their bounds.
    const Report report = report_on({"gpu_memory", "overrun"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_THAT(report.findings[0].message, HasSubstr("it holds 32 elements"));
}

} // namespace
} // namespace offload::test
