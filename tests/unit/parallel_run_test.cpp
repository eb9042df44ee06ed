// Work-groups on several threads give the results of one thread.
#include "tests/unit/kernel_files.h"

namespace offload::engine {
namespace {

using testing::IsEmpty;

/// The first four results of each kernel of a correct file.
std::map<std::string, Ints> first_results(const std::string& file, uint64_t jobs) {
    FileRun run = run_kernels(file, {.settings = {.checks = Checks::all, .jobs = jobs}});
    EXPECT_THAT(run.findings, IsEmpty());
    EXPECT_EQ(run.checked, run.results.size());
    for (auto& [kernel, results] : run.results) {
        results.resize(4);
    }
    return run.results;
}

size_t threads_used(uint64_t jobs, uint64_t groups) {
    Bench bench({.checks = Checks::all, .jobs = jobs});
    std::vector<Ints> buffers{Ints(128)};
    bench.run(launch_of(recipe_of_file("threads.cl"), "where", groups, 1, buffers), buffers);
    EXPECT_THAT(bench.reports.findings, IsEmpty());
    buffers[0].resize(groups);
    return std::set(buffers[0].begin(), buffers[0].end()).size();
}

TEST(ParallelRuns, SeveralThreadsShareALaunch) {
    EXPECT_EQ(threads_used(1, 8), 1U);
    EXPECT_EQ(threads_used(2, 32), 2U);
}

TEST(ParallelRuns, WhatAFailedOneWroteIsUndone) {
    const std::map<std::string, Ints> expected{{"in_place", {1, 2, 3, 4}},
                                               {"through_local_memory", {16, 15, 14, 13}},
                                               {"writes_late", {1, 1, 1, 1}},
                                               {"counts", {6, 0, 0, 0}},
                                               {"tallies", {693, 651, 672, -64}},
                                               {"reads_its_tally", {120, 121, 122, 123}},
                                               {"tallies_and_caps", {160, 176, 180, 180}},
                                               {"takes_tickets", {64, 63, 62, 61}},
                                               {"all_raise_a_flag", {1, 1, 1, 1}},
                                               {"bytes_of_one_word", {0x02020202, 0, 0, 0}},
                                               {"prints", {1, 1, 1, 1}}};
    testing::internal::CaptureStdout();
    const auto results = first_results("groups.cl", 4);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "group 0\ngroup 1\ngroup 2\ngroup 3\n");
    EXPECT_EQ(results, expected);
}

TEST(ParallelRuns, PrivateStateSurvivesBarriers) {
    // PoCL gives these results.
    const std::map<std::string, Ints> expected{{"swaps_in_a_loop", {45081, 48086, 51091, 54096}},
                                               {"keeps_an_array", {9, 15, 21, 36}},
                                               {"keeps_a_large_array", {2, 4, 6, 8}},
                                               {"keeps_vectors_and_pointers", {15, 22, 25, 34}},
                                               {"waits_in_some_rounds", {15, 23, 31, 39}}};
    EXPECT_EQ(first_results("barriers.cl", 1), expected);
    EXPECT_EQ(first_results("barriers.cl", 4), expected);
}

} // namespace
} // namespace offload::engine
