// A loop that ends by its own count is no deadlock, however long it takes.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

class Waiting : public Checker {
protected:
    // Each counted loop takes several times as long as this.
    Waiting() { environment_["GDB_OFFLOAD_DEADLOCK_MS"] = "4"; }

    static void expect_right_counts(const std::string& text) {
        for (const char* result :
             {"sums: 1500000 0", "gives_up: 500000 0", "counts_in_memory: 500000 0",
              "raises_its_own_flag: 500000 0", "waits_in_each_round: 500000 0",
              "counts_in_each_wait: 500000 0", "waits_for_one_that_counts: 500000 0"}) {
            EXPECT_THAT(text, HasSubstr(result));
        }
        EXPECT_THAT(text, Not(HasSubstr("deadlock")));
    }

    static void expect_each_deadlock(const std::string& text) {
        const std::vector<Expected> waits = expected_in("waits.cl");
        ASSERT_EQ(waits.size(), 7U);
        for (const Expected& wait : waits) {
            EXPECT_THAT(text, HasSubstr("deadlock: " + wait.places[0] + ", kernel " + wait.name));
        }
    }
};

TEST_F(Waiting, CountedLoopsRunToTheirEnd) {
    const Transcript run = check(kernels("waits.cl", false));
    expect_right_counts(run.text);
    EXPECT_THAT(run.text, HasSubstr("No findings. 7 launches were checked"));
}

TEST_F(Waiting, CountingItsRoundsDoesNotExcuseAWait) {
    expect_each_deadlock(check(kernels("waits.cl", true)).text);
}

TEST_F(Waiting, TheCopyThatGdbStepsInAgrees) {
    write("all.gdb", "run\nwhile $_isvoid($_exitcode)\ncontinue\nend\n");
    expect_each_deadlock(debug({"source all.gdb"}, kernels("waits.cl", true), {"--check"}).text);
    expect_right_counts(debug({"run"}, kernels("waits.cl", false), {"--check"}).text);
}

} // namespace
} // namespace offload::test
