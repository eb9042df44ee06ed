// DPC++ programs on their Level Zero backend, with our CPU driver.
#include "tests/support/checker.h"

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
        expected.push_back(fault.kind);
    }
    Strings found;
    for (const Found& finding : report_on({"sycl_faults", "bug"}).findings) {
        found.push_back(finding.kind);
    }
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
}

} // namespace
} // namespace offload::test
