// Each of OpenMP's checks, on a faulty program and on one that differs only in being correct.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using testing::IsSupersetOf;
using testing::SizeIs;

using OpenMpChecks = Checker;

TEST_F(OpenMpChecks, FindEachFaultOnce) {
    const std::vector<Expected> faults = expected_in("mappings.c");
    ASSERT_THAT(faults, SizeIs(14));
    for (const Expected& fault : faults) {
        const Report report = report_on({"mappings", fault.name, "1"});
        ASSERT_THAT(report.findings, SizeIs(1)) << fault.name;
        EXPECT_EQ(report.findings[0].kind, fault.kind) << fault.name;
        EXPECT_THAT(report.findings[0].places, IsSupersetOf(fault.places)) << fault.name;
        EXPECT_EQ(report.status, 8);
    }
}

TEST_F(OpenMpChecks, PassEachCorrectTwin) {
    for (const Expected& fault : expected_in("mappings.c")) {
        const Report report = report_on({"mappings", fault.name, "0"});
        EXPECT_THAT(report.findings, SizeIs(0)) << fault.name;
        EXPECT_EQ(report.checked, 1U) << fault.name;
        EXPECT_EQ(report.status, 0);
    }
}

TEST_F(OpenMpChecks, NameTheClauseThatFixesIt) {
    for (const auto& [name, advice] : std::map<std::string, std::string>{
             {"not_copied_back", "Use map(tofrom: a[0:n]) at "},
             {"no_update_from", "Add `target update from(a)`"},
             {"no_update_to", "Add `target update to(a[0:n])`"},
             {"short_section", "Widen the section in map(tofrom: a[0:length])"},
             {"unmapped_pointer", "Add map(to: a[0:LENGTH])"},
             {"only_allocated", "Use map(to: a[0:n])"},
             {"never_unmapped", "Add `target exit data map(release: a)`"}}) {
        EXPECT_THAT(check({"mappings", name, "1"}).text, HasSubstr(advice));
    }
}

TEST_F(OpenMpChecks, CountEachFaultyAccess) {
    EXPECT_EQ(report_on({"mappings", "short_section", "1"}).findings.at(0).count, 50U);
}

TEST_F(OpenMpChecks, PassCorrectPrograms) {
    for (const char* program : {"correct", "correct_release"}) {
        const Transcript run = check({program});
        EXPECT_THAT(run.text, HasSubstr("7.5 21 514 9 384 6\n")) << program;
        EXPECT_THAT(run.text, HasSubstr("No findings. 48 launches were checked")) << program;
        EXPECT_THAT(run.text, HasSubstr("not checked for races")) << program;
    }
    EXPECT_THAT(debug({"run"}, {"correct"}, {"--check"}).text,
                HasSubstr("gdb-offload: no findings."));
}

TEST_F(OpenMpChecks, FindRacesInASanitizedBuild) {
    const Report faulty = report_on({"race", "1"});
    ASSERT_THAT(faulty.findings, SizeIs(1));
    EXPECT_EQ(faulty.findings[0].kind, "data-race");
    EXPECT_THAT(faulty.findings[0].places, ElementsAre(at("race.c", "race"), at("race.c", "race")));

    const Transcript correct = check({"race", "0"});
    EXPECT_THAT(correct.text, HasSubstr("No findings. 1 launch was checked"));
    EXPECT_THAT(correct.text, HasSubstr("mappings cannot be checked in a ThreadSanitizer build"));
    EXPECT_EQ(correct.status, 0);
}

TEST_F(OpenMpChecks, SayWhenARegionWasNotChecked) {
    EXPECT_EQ(report_on({"regions"}, {"--checks", "races"}).skipped, 3U);
    environment_["OMP_TOOL"] = "disabled";
    const Transcript run = check({"mappings", "short_section", "0"});
    EXPECT_THAT(run.text, HasSubstr("unset OMP_TOOL"));
    EXPECT_THAT(run.text, HasSubstr("this is not a pass"));
}

TEST_F(OpenMpChecks, FindWhatLibgompsCallsReveal) {
    for (const auto& [bug, kind, marker] : {std::tuple{"no_update_to", "stale-mapping", "loop"},
                                            {"no_update_from", "stale-mapping", "read"},
                                            {"never_unmapped", "leak", "enter"}}) {
        const Report report = report_on({"fortran", bug});
        ASSERT_THAT(report.findings, SizeIs(1)) << bug;
        EXPECT_EQ(report.findings[0].kind, kind);
        EXPECT_EQ(report.findings[0].places.at(0), at("fortran.f90", marker));
    }
    for (const char* program : {"fortran", "regions_by_gcc"}) {
        const Transcript run = check({program});
        EXPECT_THAT(run.text, HasSubstr("No findings."));
        EXPECT_THAT(run.text, HasSubstr("not accesses beyond a section, unmapped pointers"));
    }
}

} // namespace
} // namespace offload::test
