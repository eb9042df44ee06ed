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
};

TEST_F(Parallel, LargeGroupsGetNoMoreThreadsThanThereAreMappingsFor) {
    const uint64_t mappings =
        parse_number(trim(read_file("/proc/sys/vm/max_map_count"))).value_or(0);
    const Transcript run = check({"run_kernel", "-g", std::to_string(64 * 4096), "-l", "4096", "-n",
                                  "64", "where", "threads.cl"},
                                 {"--jobs", "16"});
    EXPECT_THAT(run.text, HasSubstr("No findings. 1 launch was checked"));
    const Strings threads = split(run.lines_starting("out:").at(0));
    EXPECT_THAT(std::set(threads.begin() + 1, threads.end()).size(),
                testing::AllOf(testing::Ge(2U), testing::Le(mappings / 3 / 2 / 4096)));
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
