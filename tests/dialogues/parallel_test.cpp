// Work-groups on several threads give the results and the findings of one thread.
#include "tests/support/checker.h"

#include <regex>

namespace offload::test {
namespace {

class Parallel : public Checker {
protected:
    [[nodiscard]] std::string output(const Strings& program, const std::string& jobs) const {
        // PoCL counts warnings aloud while its cache is cold, and a slow run shows its progress.
        const std::regex chatter("[0-9]+ warnings? generated.\n|gdb-offload: after [0-9]+ s, .*\n");
        return std::regex_replace(check(program, {"--jobs", jobs}).text, chatter, "");
    }

    /// How many threads ran the 64 work-groups of a launch.
    [[nodiscard]] size_t threads(const std::string& jobs, int group_size) const {
        const Transcript run =
            check({"run_kernel", "-g", std::to_string(64 * group_size), "-l",
                   std::to_string(group_size), "-n", "64", "where", "threads.cl"},
                  {"--jobs", jobs});
        EXPECT_THAT(run.text, HasSubstr("No findings. 1 launch was checked"));
        const Strings places = split(run.lines_starting("out:").at(0));
        return std::set(places.begin() + 1, places.end()).size();
    }

    [[nodiscard]] Strings findings(const std::string& file, const std::string& jobs) const {
        Strings all;
        for (const Found& found : report_on(kernels(file, true), {"--jobs", jobs}).findings) {
            // The distance between two buffers differs from run to run.
            all.push_back(found.kind + " " + std::to_string(found.count) + " " +
                          join(found.places, " ") + " " +
                          (found.kernel.ends_with("another_buffer") ? "" : found.message));
        }
        return all;
    }
};

TEST_F(Parallel, SeveralThreadsShareALaunch) {
    EXPECT_EQ(threads("1", 1), 1U);
    EXPECT_EQ(threads("2", 1), 2U);
}

TEST_F(Parallel, LargeGroupsGetNoMoreThreadsThanThereAreMappingsFor) {
    const uint64_t mappings =
        parse_number(trim(read_file("/proc/sys/vm/max_map_count"))).value_or(0);
    EXPECT_THAT(threads("16", 4096),
                testing::AllOf(testing::Ge(2U), testing::Le(mappings / 3 / 2 / 4096)));
}

TEST_F(Parallel, FindingsAreTheSameAndInTheSameOrder) {
    for (const char* file : {"memory.cl", "races.cl", "unwritten.cl"}) {
        const Strings alone = findings(file, "1");
        EXPECT_GT(alone.size(), 5U);
        EXPECT_EQ(findings(file, "2"), alone);
        EXPECT_EQ(findings(file, "4"), alone);
        EXPECT_EQ(output(kernels(file, false), "4"), output(kernels(file, false), "1"));
    }
}

TEST_F(Parallel, WhatAFailedTrialWroteIsUndone) {
    const std::string text = output(kernels("groups.cl", false), "4");
    for (const char* result :
         {"in_place: 1 2 3 4\n", "through_local_memory: 16 15 14 13\n", "writes_late: 1 1 1 1\n",
          "counts: 6 0 0 0\n", "tallies: 693 651 672 -64\n", "reads_its_tally: 120 121 122 123\n",
          "tallies_and_caps: 160 176 180 180\n", "takes_tickets: 64 63 62 61\n",
          "all_raise_a_flag: 1 1 1 1\n", "bytes_of_one_word: 33686018 0 0 0\n",
          "group 0\ngroup 1\ngroup 2\ngroup 3\n", "No findings. 11 launches"}) {
        EXPECT_THAT(text, HasSubstr(result));
    }
}

TEST_F(Parallel, PrivateStateSurvivesBarriers) {
    Strings program = kernels("barriers.cl", false);
    program[0] = built(program[0]);
    const std::string plain = execute(program).text;
    const std::string results = plain.substr(plain.find("swaps_in_a_loop"));
    EXPECT_THAT(results, HasSubstr("keeps_a_large_array: 2 4 6 8\n"));
    for (const char* jobs : {"1", "4"}) {
        EXPECT_THAT(output(kernels("barriers.cl", false), jobs),
                    testing::AllOf(HasSubstr(results), HasSubstr("No findings. 5 launches")));
    }
}

TEST_F(Parallel, LargeLaunchesGiveTheVendorsResults) {
    for (const char* kernel : {"product", "reduction", "stencil", "histogram", "sparse"}) {
        const Strings program{built("workloads"), source("workloads.cl"), kernel, "0.05", "1"};
        const std::string plain = execute(program).text;
        EXPECT_THAT(output(program, "3"),
                    testing::AllOf(HasSubstr(plain.substr(plain.find("checksum"))),
                                   HasSubstr("No findings. 2 launches")));
    }
}

TEST_F(Parallel, ThreadsAreNotTakenForThePrograms) {
    EXPECT_THAT(
        output({"host_order", "host.cl", "result_after_many_groups", "bug"}, "4"),
        testing::AllOf(HasSubstr("P1 host-race"), testing::Not(HasSubstr("several threads"))));
}

TEST_F(Parallel, TheirNumberIsChecked) {
    const Transcript run = check(kernels("groups.cl", false), {"--jobs", "0"});
    EXPECT_THAT(run.text, HasSubstr("--jobs"));
    EXPECT_EQ(run.status, 1);
}

} // namespace
} // namespace offload::test
