#include "tests/support/workspace.h"

namespace offload::test::sycl_test {
namespace {

const std::string file = "transform.cpp";

class Sycl : public Workspace {
protected:
    void SetUp() override { REQUIRE_SYCL(); }
};

TEST_F(Sycl, ALineStopsOnceInEachWorkItemAndNeverOnTheHost) {
    Strings commands{"break " + at(file, "load"), "run"};
    Strings expected;
    for (int item = 0; item < 8; ++item) {
        commands.emplace_back("continue");
        expected.push_back(stop(file, "load", item));
    }
    const Transcript run = debug(commands, {"transform", "gpu"});
    EXPECT_EQ(run.stops(), expected);
    EXPECT_THAT(run.text, HasSubstr("on a GPU\nresults 155 60 30"));
    EXPECT_EQ(run.status, 0);
}

TEST_F(Sycl, TheSameProgramCanAskForACpu) {
    EXPECT_THAT(debug({"run"}, {"transform", "cpu"}).text,
                HasSubstr("on a CPU\nresults 155 60 30"));
}

TEST_F(Sycl, AccessorsAndIndicesAreReadable) {
    const Transcript run = debug({"break " + at(file, "store") + " if index == 5",
                                  "break " + at(file, "cell") + " if cell[0] == 1 && cell[1] == 2",
                                  "run", "print in[3]", "print in[index]", "print index",
                                  "print pair", "print coordinate(index, 0)", "continue",
                                  "print grid[1][2]", "print $_workitem_global_id"},
                                 {"transform"});
    EXPECT_THAT(run.values(), ElementsAre("103", "105", "sycl::id = 5",
                                          "{whole = 105, half = 52.5}", "5", "15", "{2, 1, 0}"));
}

TEST_F(Sycl, NextCrossesABarrierWithUsmAndALocalAccessor) {
    const Transcript run =
        debug({"break " + at(file, "publish") + " if item.get_global_id(0) == 5", "run",
               "break " + at(file, "barrier") + " if slot != 1", "next", "next", "print tile[3]",
               "print mine", "print data[7]", "print item"},
              {"transform"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "publish", 5), stop(file, "barrier", 5),
                                         stop(file, "mirror", 5)));
    EXPECT_THAT(run.values(),
                ElementsAre("70", "50", "7", "sycl::nd_item global 5, local 1, group 1"));
}

TEST_F(Sycl, StepSkipsTheHeadersAndEndsInTheHost) {
    const Transcript run = debug({"tbreak " + at(file, "load"), "run", "step", "step", "finish",
                                  "next", "step", "finish", "next", "step", "step"},
                                 {"transform"});
    EXPECT_THAT(run.stops(),
                testing::IsSupersetOf({stop(file, "call", 0), stop(file, "coordinate", 0),
                                       stop(file, "split", 0), stop(file, "store", 0)}));
    EXPECT_THAT(run.values(), ElementsAre("0", "{whole = 100, half = 50}"));
    EXPECT_THAT(run.text, Not(HasSubstr(".hpp")));
    EXPECT_THAT(run.lines_starting("#0"), ElementsAre(HasSubstr(at(file, "submit"))));
}

TEST_F(Sycl, AKernelsNameStopsInItsLambdaAndFramesAreShort) {
    const Transcript run = debug(
        {"break Mirror", "break " + at(file, "split"), "run", "bt", "delete 2", "continue", "bt"},
        {"transform"});
    EXPECT_THAT(run.stops(), ElementsAre(stop(file, "split", 0), stop(file, "slot", 0)));
    EXPECT_THAT(run.lines_starting("#"),
                ElementsAre(HasSubstr("split ("), HasSubstr(" with_buffers_lambda_"),
                            HasSubstr("with_buffers ("), HasSubstr(" main ("),
                            HasSubstr(" Mirror ("), HasSubstr("with_local_memory ("),
                            HasSubstr(" main (")));
}

TEST_F(Sycl, BuiltInsGiveTheVendorsResults) {
    expect_same_results({"features"});
}

TEST_F(Sycl, AFailedAssertStopsInItsWorkItem) {
    const Transcript run = debug({"run", "bt"}, {"features", "assert"}, {"--all-launches"});
    EXPECT_THAT(run.text, HasSubstr("Assertion `i != 37` failed"));
    EXPECT_THAT(run.text, HasSubstr("work-item (37,0,0)"));
    EXPECT_THAT(run.lines_starting("#"),
                testing::Contains(HasSubstr(at("features.cpp", "assert"))));
}

TEST_F(Sycl, AKernelWithADeviceGlobalStops) {
    const Transcript run = debug({"break touch", "run", "print *counter.usmptr", "continue"},
                                 {"features", "device_global"});
    EXPECT_THAT(run.values(), ElementsAre("5"));
    EXPECT_THAT(run.text, HasSubstr("device_global: 6 "));
}

TEST_F(Sycl, ThePersistentCacheDoesNotHideTheKernel) {
    environment_["SYCL_CACHE_PERSISTENT"] = "1";
    environment_["SYCL_CACHE_DIR"] = path("sycl-cache");
    ASSERT_EQ(execute({built("transform"), "cpu"}).status, 0);
    EXPECT_THAT(debug({"break " + at(file, "load"), "run"}, {"transform"}).stops(),
                ElementsAre(stop(file, "load", 0)));
}

} // namespace
} // namespace offload::test::sycl_test
