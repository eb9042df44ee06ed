// A loop that ends by its own count is no deadlock, however long it takes.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using Waiting = Checker;

TEST_F(Waiting, OnlyALoopThatNothingEndsIsADeadlock) {
    // The counted loop takes several times as long as this.
    environment_["GDB_OFFLOAD_DEADLOCK_MS"] = "4";
    EXPECT_THAT(check(kernels("waits.cl", false, {"sums"})).text,
                testing::AllOf(HasSubstr("sums: 1500000 0"), HasSubstr("No findings. 1 launch")));
    EXPECT_THAT(
        check(kernels("waits.cl", true, {"sums"})).text,
        HasSubstr("deadlock: " + expected_in("waits.cl").at(0).places[0] + ", kernel sums"));
}

} // namespace
} // namespace offload::test
