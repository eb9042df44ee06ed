// What the checks of numbers, images and groups need beyond the engine: options, gdb, the host's
// commands and SYCL's headers.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

class NumericCheck : public Checker {
protected:
    static std::string line(const std::string& file, const std::string& name) {
        const std::vector<Expected> all = expected_in(file);
        return split(std::ranges::find(all, name, &Expected::name)->places.back(), ":").back();
    }
    static Strings kinds_and_lines(const Report& report) {
        Strings found;
        for (const Found& finding : report.findings) {
            found.push_back(finding.kind + " " + finding.places.at(0));
        }
        return found;
    }
};

TEST_F(NumericCheck, GdbStopsOnTheOperationOfAnEarlierRunsFinding) {
    const Strings program = kernels("numeric.cl", true, {"overflow_and_its_consequences"});
    ASSERT_EQ(check(program, {"--numeric"}).status, 8);
    const Transcript run =
        debug({"run", "print a[45]", "next", "print weight"}, {}, {"--finding", "P1"});
    EXPECT_EQ(run.stops().at(0),
              line("numeric.cl", "overflow_and_its_consequences") + " in (45,0,0)");
    EXPECT_THAT(run.values(), ElementsAre("45", "inf"));
}

TEST_F(NumericCheck, ASuppressedInfinityDoesNotHideTheNanThatComesFromIt) {
    write("quiet.txt", "non-finite line=" + line("numeric.cl", "overflow_and_its_consequences"));
    const Report report = report_on(kernels("numeric.cl", true, {"overflow_and_its_consequences"}),
                                    {"--numeric", "--suppressions", "quiet.txt"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_THAT(report.findings[0].message, HasSubstr("computed inf / inf, which gives NaN"));
}

TEST_F(NumericCheck, EachCommandThatWritesAnImageMarksItsPixels) {
    EXPECT_EQ(report_on({"pixels", "pixels.cl"}).status, 0);
    const Report report = report_on({"pixels", "pixels.cl", "bug"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].count, 1U);
    EXPECT_THAT(report.findings[0].message,
                HasSubstr("pixel (3,1) of in, which was never written"));
}

TEST_F(NumericCheck, SyclsFaultsHaveTheUsersLines) {
    REQUIRE_SYCL();
    const Report correct = report_on({"sycl_misuse"}, {"--numeric"});
    EXPECT_THAT(kinds_and_lines(correct), testing::IsEmpty());
    EXPECT_EQ(correct.status, 0);
    Strings marked;
    for (const Expected& fault : expected_in("sycl_misuse.cpp")) {
        marked.push_back(fault.kind + " " + fault.places.at(0));
    }
    EXPECT_THAT(kinds_and_lines(report_on({"sycl_misuse", "bug"}, {"--numeric"})),
                testing::UnorderedElementsAreArray(marked));
}

} // namespace
} // namespace offload::test
