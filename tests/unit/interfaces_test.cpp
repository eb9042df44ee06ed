// What compilers and launchers hand over, and what GitHub is handed.
#include "client/reports/reports.h"
#include "server/agent/openmp/gnu/map_kinds.h"
#include "server/agent/openmp/llvm/formats.h"
#include "server/base/rank.h"
#include "server/contracts/locations.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace offload::interfaces_test {
namespace {

namespace gnu = agent::openmp::gnu;
namespace llvm = agent::openmp::llvm;
using agent::openmp::Clause;
using agent::openmp::Directive;

template <typename Stored> std::string bytes_of(const std::vector<Stored>& table) {
    return {reinterpret_cast<const char*>(table.data()), table.size() * sizeof(Stored)};
}

TEST(OffloadEntries, BothLayoutsAreReadAndNoOther) {
    static const char* const name = "table";
    const auto read = [](const auto& table) {
        return llvm::read_entries(bytes_of(table), [](const char* text) { return text == name; });
    };
    // Seven of the one are as long as four of the other.
    const auto old = read(std::vector(7, llvm::ShortEntry{nullptr, name, 24, 0x10, 8})).value();
    ASSERT_EQ(old.size(), 7U);
    EXPECT_EQ(std::tuple(old[6].size, old[6].flags, old[6].data), std::tuple(24, 0x10, 8));

    std::vector table(4, llvm::VersionedEntry{0, 1, 1, 0x10, name + 1, name, 24, 8});
    table[0].language = 2;
    const auto current = read(table).value();
    ASSERT_EQ(current.size(), 3U);
    EXPECT_EQ(std::tuple(current[2].address, current[2].size, current[2].flags, current[2].data),
              std::tuple(name + 1, 24, 0x10, 8));

    table[1].version = 2;
    EXPECT_FALSE(read(table));
}

TEST(OffloadImages, AWrapperIsTakenOff) {
    std::string image = bytes_of<uint64_t>({0x1ad10ff10, 80, 32, 40, 0, 0, 0, 72, 4}) + "code....";
    EXPECT_EQ(llvm::unwrap(image), "code");
    EXPECT_EQ(llvm::unwrap(image.substr(0, 40)), "");
    EXPECT_EQ(llvm::unwrap("code"), "code");
    image[4] = 2;
    EXPECT_EQ(llvm::unwrap(image), "");
}

TEST(GccsMapKinds, IncludeThePresentModifier) {
    using Kind = Directive::Kind;
    for (const auto& [code, directive, expected] : {std::tuple{0x203, Kind::region, "tofrom"},
                                                    {0x263, Kind::region, "tofrom"},
                                                    {0x211, Kind::enter, "always to"},
                                                    {0x206, Kind::region, "alloc"},
                                                    {0x206, Kind::exit, "from"},
                                                    {0x295, Kind::update, "always to"},
                                                    {0x296, Kind::update, "always from"},
                                                    {0x297, Kind::region, "always tofrom"},
                                                    {0x217, Kind::exit, "alloc"},
                                                    {0x210, Kind::enter, ""},
                                                    {0x305, Kind::region, ""}}) {
        const std::optional<Clause> clause = gnu::clause_of_kind(code, directive);
        EXPECT_EQ(clause ? (clause->always ? "always " : "") + clause->type() : "", expected)
            << code;
    }
}

TEST(SystemCode, IsNotTheUsersOfASimilarName) {
    EXPECT_TRUE(is_opencl_header("/opt/sdk/include/CL/opencl.hpp"));
    EXPECT_FALSE(is_opencl_header("/home/me/CL/reduction.c"));
    EXPECT_TRUE(is_runtime_library("/usr/lib/libomptarget.so.22.1"));
    EXPECT_TRUE(is_runtime_library("/opt/lib/libur_adapter_opencl.so.0"));
    for (const char* own :
         {"/a/libsycl_solver.so", "/a/libpi_estimate.so", "/a/libomp_kernels.so"}) {
        EXPECT_FALSE(is_runtime_library(own)) << own;
    }
}

/// "NUMBER of COUNT" with these NAME=VALUE settings; empty outside a job.
std::string rank_with(const std::string& settings) {
    for (const std::string& setting : split(settings)) {
        setenv(split(setting, "=")[0].c_str(), split(setting, "=")[1].c_str(), 1);
    }
    const std::optional<Rank> rank = own_rank();
    for (const std::string& setting : split(settings)) {
        unsetenv(split(setting, "=")[0].c_str());
    }
    if (!rank) {
        return "";
    }
    return std::to_string(rank->number) + " of " +
           (rank->count == Rank::uncounted ? "?" : std::to_string(rank->count));
}

TEST(Ranks, SrunsShellIsNoneAndPalsHasNoCount) {
    const std::string task = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 ";
    const std::string shell = task + "SLURM_PTY_PORT=1 PMI_RANK=0 PMI_SIZE=4 ";
    EXPECT_EQ(rank_with(task), "0 of 4");
    EXPECT_EQ(rank_with(shell), "");
    EXPECT_EQ(rank_with(shell + "MPI_LOCALNRANKS=2 PMI_SIZE=2"), "0 of 2");
    EXPECT_EQ(rank_with(shell + "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2"), "1 of 2");
    EXPECT_EQ(rank_with("PALS_RANKID=5"), "5 of ?");
    EXPECT_EQ(rank_with("PALS_RANKID=5 PMI_RANK=5 PMI_SIZE=8"), "5 of 8");
}

TEST(Sarif, HasWhatGitHubReads) {
    const TemporaryDirectory checkout("/tmp", "offload-test-");
    std::filesystem::create_directory(checkout.path() / ".git");
    const Location here{.place = {.file = checkout.path() / "build/../src/k.cl", .line = 7},
                        .role = "write",
                        .context = {"  a[0] = 1; // é"},
                        .context_line = 7};
    Location other = here;
    other.role = "read of a[0]";
    const Finding race{.kind = FindingKind::data_race,
                       .message = "A race",
                       .advice = "Add a barrier.",
                       .locations = {here, other}};
    const client::Results results{.record = {.directory = checkout.path() / "build"},
                                  .findings = {race, race},
                                  .suppressed = {race}};
    const auto run = nlohmann::json::parse(client::github_report(results)).at("runs").at(0);

    ASSERT_EQ(run.at("results").size(), 2U);
    const auto whole = nlohmann::json::parse(client::sarif_report(results)).at("runs").at(0);
    EXPECT_EQ(whole.at("results").at(2).at("suppressions").size(), 1U);
    const auto& result = run.at("results").at(1);
    EXPECT_EQ(result.at("message").at("text"),
              "A race. Add a barrier. See: [read of a\\[0\\]](1).");
    EXPECT_THAT(result.at("partialFingerprints").value("primaryLocationLineHash", ""),
                testing::MatchesRegex("[0-9a-f]{16}:2"));
    const auto& place = result.at("locations").at(0).at("physicalLocation");
    EXPECT_EQ(place.at("artifactLocation").at("uri"), "src/k.cl");
    EXPECT_EQ(place.at("region").at("startColumn"), 3);
    EXPECT_EQ(place.at("region").at("endColumn"), 17);
    EXPECT_THAT(run.at("tool").at("driver").at("rules").at(0).at("help").value("text", ""),
                testing::HasSubstr("two work-items"));
}

} // namespace
} // namespace offload::interfaces_test
