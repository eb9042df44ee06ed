// A launch that is taken over gives what the vendor would have given.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

using Case = std::tuple<std::string, std::string>;

class OnEachRuntime : public Workspace, public testing::WithParamInterface<Case> {
protected:
    void SetUp() override {
        if (std::get<0>(GetParam()) == "intel") {
            REQUIRE_SYCL();
            use_intel_runtime();
        }
    }
    static const std::string& subject() { return std::get<1>(GetParam()); }
};

std::string name_of(const testing::TestParamInfo<Case>& info) {
    return std::get<0>(info.param) + "_" + std::get<1>(info.param);
}

const auto both = testing::Values("pocl", "intel");

using Queues = OnEachRuntime;
TEST_P(Queues, GiveTheVendorsResults) {
    expect_same_results({"queues", subject()});
}
INSTANTIATE_TEST_SUITE_P(Results, Queues,
                         testing::Combine(both,
                                          testing::Values("in_order", "out_of_order", "user_event",
                                                          "callback", "profiling", "sub_buffers",
                                                          "host_flags", "svm", "threads")),
                         name_of);

using BuiltIns = OnEachRuntime;
TEST_P(BuiltIns, GiveTheVendorsResults) {
    if (subject() == "images") {
        expect_same_results({"images"});
    } else if (subject() == "ids") {
        expect_same_results(split("run_kernel -g 4,2,2 -l 2,1,2 -f 3,2,1 -n 16 ids builtins.cl"));
    } else {
        expect_same_results(split("run_kernel -g 8 -l 8 -n 8 " + subject() + " builtins.cl"));
    }
}
INSTANTIATE_TEST_SUITE_P(Results, BuiltIns,
                         testing::Combine(both, testing::Values("ids", "arithmetic", "atomics",
                                                                "copies", "macros", "images")),
                         name_of);

using OpenCl2 = OnEachRuntime;
TEST_P(OpenCl2, GivesTheVendorsResultsInUnevenGroups) {
    expect_same_results(
        split("run_kernel -o -cl-std=CL2.0 -g 10,2 -l 6,2 -n 20 " + subject() + " builtins.cl"));
}
INSTANTIATE_TEST_SUITE_P(Results, OpenCl2,
                         testing::Combine(testing::Values("intel"),
                                          testing::Values("c11_atomics", "collectives",
                                                          "sub_groups")),
                         name_of);

class Results : public Workspace {
protected:
    [[nodiscard]] Transcript in_executor(const std::string& program) const {
        return debug({"run"}, split(program), {"--all-launches"});
    }
};

TEST_F(Results, Printf) {
    EXPECT_THAT(in_executor("run_kernel printing builtins.cl").text,
                HasSubstr("-7  2.50 text 0xff 1,-2 1.0,2.0,3.0,4.0 z 1099511627776%\n"));
}

TEST_F(Results, ALargePrivateArrayAndADivisionByZero) {
    EXPECT_THAT(in_executor("run_kernel -l 4 hazards builtins.cl").text,
                HasSubstr("out: 0 40011 80004 120001"));
}

TEST_F(Results, GenericPointersKnowTheirSpace) {
    REQUIRE_SYCL();
    use_intel_runtime();
    EXPECT_THAT(in_executor("run_kernel -o -cl-std=CL2.0 spaces builtins.cl").text,
                HasSubstr("out: 124 124 124 124"));
}

TEST_F(Results, DenormalsAreFlushedOnRequest) {
    write("k.cl", "__kernel void k(__global float* out) { volatile float tiny = 1e-38f; out[0] = "
                  "tiny / 8; }");
    EXPECT_THAT(in_executor("run_kernel -g 1 -n 1 k k.cl").text, HasSubstr("out: 892030\n"));
    EXPECT_THAT(in_executor("run_kernel -o -cl-denorms-are-zero -g 1 -n 1 k k.cl").text,
                HasSubstr("out: 0\n"));
}

TEST_F(Results, BadLaunchesGetTheVendorsErrors) {
    const Transcript run = in_executor("queues errors");
    EXPECT_THAT(run.text, HasSubstr("errors: -52 -54\ntask: 16 1 1 1"));
    EXPECT_THAT(run.text, HasSubstr("argument 0 (data) is not set"));
}

TEST_F(Results, ADivergentBarrierIsReportedOnceAndDoesNotHang) {
    write("k.cl", "__kernel void k(__global int* out) {\nif (get_local_id(0) == 0) "
                  "return;\nbarrier(CLK_LOCAL_MEM_FENCE);\nout[get_global_id(0)] = 1;\n}");
    const Transcript run = in_executor("run_kernel -l 2 k k.cl");
    EXPECT_EQ(run.count("only part of a work-group reached a barrier"), 1U);
    EXPECT_THAT(run.text, HasSubstr("out: 0 1 0 1"));
}

} // namespace
} // namespace offload::test
