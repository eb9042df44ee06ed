#include "client/reports/reports.h"
#include "server/contracts/json.h"

#include <gmock/gmock.h>

namespace offload {
namespace {

constexpr std::array all_kinds{
#define OFFLOAD_FINDING_KIND(identifier, ...) FindingKind::identifier,
#include "server/contracts/finding_kinds.def"
#undef OFFLOAD_FINDING_KIND
};

TEST(FindingKinds, EachHasItsOwnNameAndIsInTheManual) {
    const std::string manual = read_file(Path(__FILE__).parent_path() / "../../docs/checking.md");
    for (const FindingKind kind : all_kinds) {
        const std::string name = about(kind).name;
        EXPECT_EQ(kind_named(name), kind) << name;
        EXPECT_TRUE(contains(manual, "| `" + name + "` |")) << name;
    }
}

/// A finding about a buffer whose creation has this `role`.
Finding about_buffer(FindingKind kind, const std::string& role, bool is_creation) {
    return {.kind = kind,
            .locations = {{.place = {"k.cl", 3}, .role = "read"},
                          {.place = {"main.c", 9}, .role = role, .is_creation = is_creation}},
            .buffer = BufferFacts{"out", 64}};
}

/// The results of a run that had a race on a buffer, and an unwritten read of that buffer.
client::Results race_and_read(const std::string& role, bool is_creation) {
    const TemporaryDirectory run("/tmp", "findings-");
    ProcessLogWriter log(run.path(), "program", true);
    log.add(about_buffer(FindingKind::kernel_race, role, is_creation));
    log.add(about_buffer(FindingKind::uninitialized_read, role, is_creation));
    return client::read_results(run.path());
}

TEST(Creation, TheFieldAndNotTheWordingTiesAReadToItsRace) {
    EXPECT_EQ(race_and_read("allocated here", true).findings.size(), 1U);
    EXPECT_EQ(race_and_read("out created", false).findings.size(), 2U);
}

TEST(Creation, EarlierReleasesRecordedItInTheRole) {
    nlohmann::json stored = about_buffer(FindingKind::kernel_race, "out created", false);
    for (nlohmann::json& location : stored.at("locations")) {
        location.erase("is_creation");
    }
    const Finding read = stored;
    EXPECT_FALSE(read.locations.at(0).is_creation);
    EXPECT_TRUE(read.locations.at(1).is_creation);
}

TEST(Creation, ThePublicReportDoesNotShowTheField) {
    const std::string report = client::json_report(race_and_read("allocated here", true));
    EXPECT_THAT(report, testing::HasSubstr("allocated here"));
    EXPECT_THAT(report, testing::Not(testing::HasSubstr("is_creation")));
}

} // namespace
} // namespace offload
