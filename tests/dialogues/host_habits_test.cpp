// A correct program behaves under `check` as it does alone, and its faulty twin is still found out.
#include "tests/support/checker.h"

namespace offload::test::host_habits_test {
namespace {

using testing::Contains;
using testing::SizeIs;

const std::string file = "host_habits.c";

class HostHabits : public Checker {
protected:
    [[nodiscard]] Report run(const std::string& scenario, bool faulty,
                             const Strings& options = {}) const {
        return report_on({"host_habits", "host.cl", scenario, faulty ? "bug" : "correct"}, options);
    }

    void expect_pass(const std::string& scenario) const {
        const Report report = run(scenario, false);
        EXPECT_THAT(report.output, HasSubstr("done\n")) << scenario;
        EXPECT_THAT(report.findings, IsEmpty()) << scenario;
        EXPECT_EQ(report.status, 0) << scenario;
    }

    /// `place` must be among the locations that the finding names.
    void expect_race(const std::string& scenario, const std::string& place,
                     const Strings& options = {}) const {
        const Report report = run(scenario, true, options);
        ASSERT_THAT(report.findings, SizeIs(1)) << scenario;
        EXPECT_EQ(report.findings[0].kind, "host-race") << scenario;
        EXPECT_THAT(report.findings[0].places, Contains(place)) << scenario;
        EXPECT_THAT(report.output, HasSubstr("done\n")) << scenario;
    }

    void expect_only_twin_races(const std::string& scenario, const std::string& marker) const {
        expect_pass(scenario);
        expect_race(scenario, at(file, marker));
    }
};

TEST_F(HostHabits, SystemCallsWorkBesideMemoryInFlight) {
    expect_only_twin_races("read_beside_kernel", "load");
    expect_only_twin_races("gathered_write", "writev");
    expect_only_twin_races("read_after_polling", "load");
    expect_only_twin_races("read_into_mapped_svm", "load");
    expect_only_twin_races("own_protection", "before_protecting");
}

TEST_F(HostHabits, ASystemCallOnMemoryThatIsNotTheHostsIsAFindingAndStillWorks) {
    const Report report = run("read_into_unmapped_svm", false);
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kind, "device-pointer-on-host");
    EXPECT_THAT(report.findings[0].places, Contains(at(file, "load")));
    EXPECT_THAT(report.output, HasSubstr("done\n"));
}

TEST_F(HostHabits, MemoryThatTheRuntimeHasHandedBackIsTheProgramsAgain) {
    expect_pass("memory_handed_back");
}

TEST_F(HostHabits, SignalsReachTheProgramsOwnHandlers) {
    expect_only_twin_races("timer", "after_timer");
    expect_only_twin_races("interrupted_sleep", "before_sleep");
    expect_only_twin_races("chained_handlers", "after_own_fault");
    expect_only_twin_races("own_signal_stack", "with_own_stack");
    expect_only_twin_races("child_stops_us", "beside_futex");
}

TEST_F(HostHabits, ASignalHandlerMayExitInTheMiddleOfALaunch) {
    for (const char* jobs : {"1", "2"}) {
        const Transcript run =
            check({"host_habits", "host.cl", "exit_in_handler"}, {"--jobs", jobs});
        EXPECT_THAT(run.text, HasSubstr("released at exit\n")) << jobs;
        EXPECT_THAT(run.text, HasSubstr("exited with status 3")) << jobs;
        EXPECT_THAT(run.text, Not(HasSubstr("called again"))) << jobs;
    }
}

TEST_F(HostHabits, OtherThreadsAreLeftAlone) {
    expect_pass("thread_with_signals_blocked");
    expect_race("thread_with_signals_blocked", at("host.cl", "consume"));
    expect_only_twin_races("busy_thread", "beside_busy_thread");
}

TEST_F(HostHabits, WhatIsNotWatchedIsSaid) {
    const std::string scenario = "busy_thread_and_shared_page";
    const Report unwatched = run(scenario, true);
    EXPECT_THAT(unwatched.findings, IsEmpty());
    EXPECT_THAT(unwatched.output,
                testing::AllOf(HasSubstr("were not watched, because another thread was awake"),
                               HasSubstr("--trap-host always")));
    expect_race(scenario, at(file, "on_shared_page"), {"--trap-host", "always"});
    EXPECT_THAT(offload({"--finding", "P1", "-nx", "--batch"}).text, HasSubstr("P1 host-race: "));

    const Report never = run("busy_thread", true, {"--trap-host", "never"});
    EXPECT_THAT(never.findings, IsEmpty());
    EXPECT_THAT(never.output, HasSubstr("with --trap-host never"));
    expect_race("own_protection", at(file, "after_protecting"), {"--trap-host", "never"});
}

TEST_F(HostHabits, AUserEventThatWasNeverSetHoldsNothingUp) {
    expect_only_twin_races("abandoned_user_event", "after_event");
}

TEST_F(HostHabits, ANewQueueDoesNotInheritTheOrderOfAReleasedOne) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const Report report = run("reused_queue_handle", true);
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kind, "kernel-race");
    expect_pass("reused_queue_handle");
}

TEST_F(HostHabits, CallsThatCannotSucceedFailWithoutACrash) {
    expect_pass("impossible_size");
    const Report report = run("out_of_memory", false);
    EXPECT_THAT(report.output, HasSubstr("status -6\ndone\n"));
    EXPECT_THAT(report.output, HasSubstr("gdb-offload failed in clEnqueueReadBufferRect"));
    EXPECT_EQ(report.status, 16);
}

TEST_F(HostHabits, ACommandBuffersLaunchesAreCheckedAndStop) {
    const Report report = run("command_buffer", false);
    EXPECT_THAT(report.output, HasSubstr("doubled: 14 14\n"));
    EXPECT_EQ(report.checked, 3U);
    EXPECT_EQ(report.status, 0);
    const Report faulty = run("command_buffer", true);
    ASSERT_THAT(faulty.findings, SizeIs(1));
    EXPECT_EQ(faulty.findings[0].kind, "uninitialized-read");

    const Transcript session = debug({"offload break " + at("host.cl", "consume") + " item 5",
                                      "run", "print in[5]", "continue", "continue"},
                                     {"host_habits", "host.cl", "command_buffer"});
    EXPECT_THAT(session.stops(),
                ElementsAre(stop("host.cl", "consume", 5), stop("host.cl", "consume", 5)));
    EXPECT_THAT(session.values(), ElementsAre("7"));
    EXPECT_THAT(session.text, HasSubstr("doubled: 14 14\n"));
}

TEST_F(HostHabits, OnlyAGrowingNumberOfEventsOrKernelsIsALeak) {
    expect_pass("event_each_round");
    const Report events = run("event_each_round", true);
    ASSERT_THAT(events.findings, SizeIs(1));
    EXPECT_THAT(events.findings[0].message, HasSubstr("150 of the 150 events"));
    EXPECT_THAT(events.findings[0].places, ElementsAre(at("host.h", "launch")));

    expect_pass("kernel_each_round");
    const Report kernels = run("kernel_each_round", true);
    ASSERT_THAT(kernels.findings, SizeIs(1));
    EXPECT_EQ(kernels.findings[0].kind, "leak");
    EXPECT_THAT(kernels.findings[0].places, ElementsAre(at(file, "kernel_each_round")));
}

TEST_F(HostHabits, PoclsSingleThreadedDeviceRunsLaunches) {
    environment_["POCL_DEVICES"] = "basic";
    const Report report = report_on({"queues", "in_order", "sub_buffers"});
    EXPECT_THAT(report.output,
                HasSubstr(execute({built("queues"), "in_order", "sub_buffers"}).text));
    EXPECT_GT(report.checked, 1U);
    EXPECT_EQ(report.skipped, 0U);
}

} // namespace
} // namespace offload::test::host_habits_test
