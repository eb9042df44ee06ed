// Program-scope variables, --sub-group-size, and SYCL's less common features.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

class LanguageFeatures : public Checker {
protected:
    void SetUp() override {
        REQUIRE_SYCL();
        use_intel_runtime();
        write(file_, read_file(source(file_)));
    }

    const std::string file_ = "variables.cl";
};

TEST_F(LanguageFeatures, VariablesKeepTheirValuesWhereverALaunchRuns) {
    const Transcript run =
        debug({"break " + at(file_, "issue"), "break " + at(file_, "call"), "run", "print tickets",
               "set var tickets = 500", "delete 1", "continue", "step", "print calls", "delete",
               "continue"},
              split("launches advance count_quietly issue advance issue count count"));
    EXPECT_THAT(run.values(), ElementsAre("120", "6"));
    EXPECT_THAT(run.lines_starting("issue:"), ElementsAre("issue: 500 0 0 0", "issue: 521 0 0 0"));
    EXPECT_THAT(run.lines_starting("count:"), ElementsAre("count: 521 7 0 0", "count: 521 8 0 0"));
}

TEST_F(LanguageFeatures, LaunchesThatAreNotCheckedShareTheVariables) {
    const Report report = report_on(split("launches follow count advance follow count issue"),
                                    {"--launch-skip", "3"});
    EXPECT_EQ(report.status, 0);
    EXPECT_EQ(report.checked, 3U);
    EXPECT_THAT(report.output, HasSubstr("issue: 120 7 102 0"));
}

TEST_F(LanguageFeatures, OnAGpuAVariableIsCopiedOrTheReasonIsGiven) {
    environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
    const Transcript run =
        debug({"tbreak " + at(file_, "issue"), "run", "print tickets", "break " + at(file_, "call"),
               "continue"},
              split("launches gpu advance count_quietly issue issue count"), {"--stop-on", "host"});
    EXPECT_THAT(run.values(), ElementsAre("120"));
    EXPECT_THAT(run.text, HasSubstr("an earlier launch on the device may have changed the "
                                    "program-scope variable calls"));
    EXPECT_THAT(run.text, HasSubstr("count: 121 7 0 0"));
}

TEST_F(LanguageFeatures, TheChosenSubGroupSizeHoldsForKernelsAndQueries) {
    const Transcript run =
        debug({"run"}, split("launches widths required"), {"--sub-group-size", "2"});
    EXPECT_THAT(run.text, HasSubstr("widths: 0 0 0 2\n"));
    EXPECT_THAT(run.text, HasSubstr("required: 0 0 0 16\n"));
    EXPECT_THAT(run.lines_starting("sub-groups"), ElementsAre("sub-groups: 32", "sub-groups: 4"));
    EXPECT_THAT(run.text, HasSubstr("kernel required requires a size"));
    EXPECT_THAT(offload({"--sub-group-size", "24", "true"}).text, HasSubstr("24 not in {1,2,4,"));
}

const std::string sycl_variables =
    "variables: 54 54 54 58 54 54 54 58 54 54 54 58 54 54 54 58\nhost: 54\n";

// Intel's CPU runtime gets the non-uniform groups wrong at -O0, so it cannot be the reference.
TEST_F(LanguageFeatures, SyclKernelsAreCheckedAndRight) {
    const Report report = report_on({"language"});
    EXPECT_EQ(report.status, 0);
    EXPECT_THAT(
        report.output,
        HasSubstr(
            sycl_variables +
            "mask: 3073 3073 3073 3073 3073 3073 3073 3073 3146 3146 3146 3146 3146 3146 3146 "
            "3146\n"
            "quads: 6 6 6 6 22 22 22 22 38 38 38 38 54 54 54 54\n"
            "sides: 3 102 302 303 702 1202 903 1902 810 912 1810 2910 2112 4210 5610 3612\n"
            "tangle: 0 7 7 7 0 7 7 7 0 15 15 15 0 15 15 15\n"
            "barrier: 1 0 3 2 5 4 7 6 9 8 11 10 13 12 15 14\n"
            "halves: 2304 2308 2312 2314 2316 2320 2324 2326 2328 2332 2336 2338 2340 2344 2348 "
            "2350\n"
            "pixels: 2 2 2 2 2 12 22 32 42 52 62 72 82 82 82 82\n"));
}

TEST_F(LanguageFeatures, DeviceGlobalsWorkThroughLevelZero) {
    environment_["ONEAPI_DEVICE_SELECTOR"] = "level_zero:*";
    environment_["LD_LIBRARY_PATH"] = Path(OFFLOAD_LEVEL_ZERO_PREFIX) / "lib";
    const Report report = report_on({"language", "variables"});
    EXPECT_EQ(report.status, 0);
    EXPECT_THAT(report.output, HasSubstr(sycl_variables));
}

} // namespace
} // namespace offload::test
