// Races in and around target regions, and the faults on the host's side of a directive.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::SizeIs;

class OpenMpFaults : public Checker {
protected:
    /// Expects one finding for each fault that `file` marks.
    static void expect_marked_faults(const Report& report, const std::string& file) {
        const std::vector<Expected> faults = expected_in(file);
        EXPECT_THAT(report.findings, SizeIs(faults.size()));
        for (const Expected& fault : faults) {
            EXPECT_THAT(report.findings,
                        Contains(testing::AllOf(
                            testing::Field(&Found::kind, fault.kind),
                            testing::Field(&Found::places, IsSupersetOf(fault.places)))))
                << fault.name;
        }
        EXPECT_EQ(report.status, 8);
    }

    void expect_pass(const Strings& program, const std::string& output) const {
        const Report report = report_on(program);
        EXPECT_THAT(report.findings, IsEmpty());
        EXPECT_THAT(report.output, HasSubstr(output));
        EXPECT_EQ(report.status, 0);
    }
};

TEST_F(OpenMpFaults, RacesAreFoundByWhatOrdersTheAccesses) {
    expect_marked_faults(report_on({"races", "1"}), "races.c");
    expect_pass({"races", "0"}, "599\n");
}

TEST_F(OpenMpFaults, GdbStopsInTheIterationThatRaces) {
    const Transcript run = debug({"run", "print i", "continue"}, {"races", "1"}, {"--check"});
    EXPECT_THAT(run.text, HasSubstr("$1 = 70"));
    EXPECT_THAT(run.text, HasSubstr("[region between_teams_region_"));
}

TEST_F(OpenMpFaults, CorrectParallelCodeHasNoRaces) {
    expect_pass({"no_races"}, "20439 40900 10950 59890 21651 501 6 39893 20296 done");
}

TEST_F(OpenMpFaults, SectionsScalarsAndLeaksAreCheckedOnTheHost) {
    const Report report = report_on({"host_side", "1"});
    expect_marked_faults(report, "host_side.c");
    EXPECT_THAT(report.findings,
                Contains(testing::Field(&Found::message,
                                        "block[bug:n] ends 8 bytes past the end of the host's "
                                        "allocation of 800 bytes")));
    expect_pass({"host_side", "0"}, "210\n");
}

TEST_F(OpenMpFaults, UnsentChangesAndLostScalarsAreFoundUnderLibgomp) {
    expect_marked_faults(report_on({"unsent", "1"}), "unsent.f90");
    expect_pass({"unsent", "0"}, "4160.0");
}

TEST_F(OpenMpFaults, ACrashInARegionGetsItsLine) {
    const Transcript overflow = check({"host_side", "recurse"});
    EXPECT_THAT(overflow.text,
                testing::ContainsRegex("host_side.c:[0-9]+ in depth, while region "
                                       "crash_region_[0-9]+ ran: its stack overflowed"));
    EXPECT_EQ(overflow.status & 4, 4);
    EXPECT_THAT(check({"host_side", "divide"}).text,
                HasSubstr(at("host_side.c", "divide") + ", while region crash_region_"));
}

TEST_F(OpenMpFaults, ACrashInASanitizedBuildIsAFailure) {
    EXPECT_EQ(check({"races", "crash"}).status, 4);
}

} // namespace
} // namespace offload::test
