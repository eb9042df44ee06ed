// `gdb-offload compare`, mostly with a layer below the agent that really alters the kernels.
#include "tests/support/checker.h"

namespace offload::test::compare_test {
namespace {

using testing::ContainsRegex;
using testing::SizeIs;

const std::string file = "compared.cl";

class Compare : public Checker {
protected:
    Compare() {
        command_ = "compare";
        environment_["OPENCL_LAYERS"] = built("libaltering_layer.so");
    }
};

TEST_F(Compare, NamesTheElementBothValuesAndTheWriter) {
    const Report report =
        report_on({"compared", "one_integer", "small_factor", "member", "one_too_many", "pixel"});
    EXPECT_EQ(report.status, 8);
    ASSERT_THAT(report.findings, SizeIs(5));
    EXPECT_EQ(report.findings[0].kind, "device-mismatch");
    EXPECT_EQ(report.findings[0].message, "out[37] is 112 on the device and 111 in the executor");
    EXPECT_EQ(report.findings[0].places[0], at(file, "one_integer"));
    EXPECT_THAT(report.findings[1].message,
                ContainsRegex("^out.0. is 1.1772[0-9]* on the device and 1.1770[0-9]* in"));
    EXPECT_EQ(report.findings[2].message,
              "the number at byte 20 of out[2] is -2 on the device and 2 in the executor");
    EXPECT_EQ(report.findings[2].places[0], at(file, "member"));
    EXPECT_EQ(report.findings[3].message, "out[100] is 7 on the device and 0 in the executor");
    EXPECT_EQ(report.findings[4].message,
              "channel 1 of pixel (2,1) of image is 255 on the device and 51 in the executor");
    EXPECT_EQ(report.findings[4].places[0], at(file, "pixel"));
    // The program goes on with the device's result.
    EXPECT_THAT(report.output, HasSubstr("one_integer: 112\n"));
    EXPECT_THAT(offload({"report"}).text, HasSubstr("work-item (37,0,0)"));
    EXPECT_THAT(offload({"--finding", "P1"}).text, HasSubstr("only by `gdb-offload compare`"));

    const Report tolerant =
        report_on({"compared", "one_integer", "small_factor"}, {"--ulps", "5000"});
    ASSERT_THAT(tolerant.findings, SizeIs(1));
    EXPECT_EQ(tolerant.findings[0].kernel, "one_integer");
}

TEST_F(Compare, ExplainsWhatTheSpecificationAllows) {
    const Report report = report_on({"compared", "cancellation", "cast_from_bytes", "escape_time",
                                     "native", "tickets", "last_one_wins", "talk"});
    EXPECT_THAT(report.findings, IsEmpty());
    EXPECT_EQ(report.status, 0);
    const Transcript run{report.output};
    EXPECT_EQ(run.count("allows this: rounding, contraction."), 3U) << run.text;
    EXPECT_EQ(run.count("native_ functions."), 1U);
    EXPECT_EQ(run.count("allows this: the order of atomics."), 1U);
    EXPECT_EQ(run.count("the order of atomics can explain this"), 1U);
    EXPECT_EQ(run.count("said once"), 1U);
    EXPECT_THAT(run.text, HasSubstr("7 launches were compared, 0 skipped"));

    EXPECT_THAT(report_on({"compared", "cancellation"}, {"--ulps", "4"}).findings, SizeIs(1));
}

TEST_F(Compare, TheOrderOfAtomicsExcusesNothingThatNoOtherWorkItemCanWrite) {
    const Report report = report_on({"compared", "own_volatile", "alone"});
    ASSERT_THAT(report.findings, SizeIs(2)) << report.output;
    EXPECT_EQ(report.findings[0].message, "out[37] is 38 on the device and 37 in the executor");
    EXPECT_EQ(report.findings[1].message, "out[37] is 6 on the device and 5 in the executor");
}

TEST_F(Compare, ReportsTheKernelsOwnFaultInstead) {
    const Report report = report_on({"compared", "unwritten"});
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kind, "uninitialized-read");
    EXPECT_THAT(report.output, HasSubstr("uninitialized-read finding can explain this"));
}

TEST_F(Compare, WorksOnSharedMemoryAndBehindAUserEvent) {
    const Report report = report_on({"compared", "late", "svm", "one_integer", "cancellation"});
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].message, "out[37] is 112 on the device and 111 in the executor");
    // The kernel adds to its output, so the executor's run must have been undone.
    EXPECT_THAT(report.output, HasSubstr("one_integer: 112\n"));
}

TEST_F(Compare, SyclAgreesWithIntelsRuntime) {
    REQUIRE_SYCL();
    const Report report = report_on({"transform", "cpu"});
    EXPECT_EQ(report.status, 0) << report.output;
    EXPECT_GT(report.checked, 0U);
}

} // namespace
} // namespace offload::test::compare_test
