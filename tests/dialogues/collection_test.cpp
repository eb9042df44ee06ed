// What is collected: annotations, `control`, selections, and the ranks of a job.
#include "tests/support/checker.h"
#include "tests/support/terminal.h"

#include <nlohmann/json.hpp>

namespace offload::test {
namespace {

class Collection : public Checker {
protected:
    [[nodiscard]] Report phases(const std::string& steps, const Strings& options = {}) const {
        return report_on(split("phases " + steps), options);
    }

    [[nodiscard]] Command in_terminal(const std::string& analysis,
                                      const std::string& program) const {
        Strings words = split(analysis + " -- " + program);
        words.insert(words.begin(), built("gdb-offload"));
        *(std::ranges::find(words, "--") + 1) = built(split(program)[0]);
        return command(words);
    }

    [[nodiscard]] Transcript control(const std::string& action) const {
        return execute({built("gdb-offload"), "control", action});
    }

    [[nodiscard]] Transcript under_mpirun(const std::string& analysis,
                                          const std::string& steps) const {
        Strings words = split("mpirun --allow-run-as-root --oversubscribe --mca plm isolated -n 4");
        const Strings ours = in_terminal(analysis + " --result-dir r", "phases " + steps).words;
        words.insert(words.end(), ours.begin(), ours.end());
        return execute(words);
    }
};

TEST_F(Collection, APauseHidesLaunchesAndCausesNoFindingAfterIt) {
    const Report report = phases("pause fill overrun resume add");
    EXPECT_EQ(report.checked, 1U);
    EXPECT_THAT(report.output, HasSubstr("2 in a pause"));
    EXPECT_EQ(report.status, 0);
    EXPECT_EQ(phases("add").findings.at(0).kind, "uninitialized-read");
    EXPECT_THAT(execute(split(built("phases").string() + " begin pause fill resume end")).text,
                "done\n");
}

TEST_F(Collection, ARunStartsPaused) {
    EXPECT_EQ(phases("fill overrun resume add add", {"--start-paused"}).checked, 2U);
    const Report never = phases("fill", {"--start-paused"});
    EXPECT_THAT(never.output, HasSubstr("paused during every launch"));
    EXPECT_EQ(never.status, 16);
}

TEST_F(Collection, ASiteNamesItsLaunches) {
    EXPECT_THAT(check(split("phases fill begin overrun end")).text,
                HasSubstr("kernel overrun, launch 2, site ours"));
    const Transcript run =
        offload({"access", "--", built("phases"), "fill", "begin", "fill", "end"});
    EXPECT_EQ(run.count("kernel fill, site ours"), 1U);
    EXPECT_THAT(run.text, HasSubstr("2 sites"));
}

TEST_F(Collection, IntelsAnnotationsAreObeyed) {
    if (!file_exists(OFFLOAD_ITT_PREFIX "/include/ittnotify.h")) {
        ASSERT_FALSE(environment_value("CI")) << "CI needs ittapi";
        GTEST_SKIP() << "no ittapi; scripts/setup installs it";
    }
    EXPECT_EQ(phases("fill itt_pause overrun itt_resume add").status, 0);
    EXPECT_EQ(phases("fill push push pop overrun pop add").checked, 2U);
    EXPECT_EQ(phases("site_begin fill pop add site_end", {"--start-paused"}).checked, 1U);
    EXPECT_THAT(check(split("phases fill site_begin overrun site_end")).text,
                HasSubstr("site solve"));
}

TEST_F(Collection, OnlyTheSelectedLoopIsReported) {
    EXPECT_EQ(phases("fill two_loops").findings.size(), 2U);
    const Report report = phases("fill two_loops", {"--select", at("phases.cl", "second_loop")});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].places.at(0), at("phases.cl", "second"));
    EXPECT_EQ(report.checked, 1U);
}

TEST_F(Collection, ASampleHasTheLastGroupAndLeavesNothingUnwritten) {
    const Report report = phases("fill add overrun", {"--sample-groups", "2"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_THAT(report.findings[0].message, HasSubstr("work-item (255,0,0) read data[256]"));
    EXPECT_THAT(report.output,
                HasSubstr("Sampled: in 3 launches, only 2 work-groups were checked."));
}

TEST_F(Collection, ControlPausesAndResumes) {
    EXPECT_THAT(control("pause").text, HasSubstr("no run is going on"));
    Terminal terminal(in_terminal("check", "phases fill await one overrun await two add"));
    terminal.await("awaiting one");
    EXPECT_THAT(control("status").text, HasSubstr("running; 1 launch and 0 findings"));
    EXPECT_THAT(control("pause").text, HasSubstr("paused"));
    write("one", "");
    terminal.await("awaiting two");
    EXPECT_THAT(control("status").text, HasSubstr("paused; 1 launch"));
    EXPECT_THAT(control("resume").text, HasSubstr("running"));
    write("two", "");
    EXPECT_THAT(terminal.await("skipped"),
                HasSubstr("No findings. 2 launches were checked, 1 in a pause"));
}

TEST_F(Collection, StopAndCtrlCReportFromTheMiddleOfALaunch) {
    for (const auto& [analysis, expected] :
         {std::pair{"check", "out-of-bounds"}, {"access", "across iterations: constant 2"}}) {
        for (const bool by_key : {false, true}) {
            Terminal terminal(in_terminal(analysis, "run_kernel -g 1 forever patterns.cl"));
            terminal.await("spinning");
            if (by_key) {
                terminal.type("\x03");
            } else {
                EXPECT_THAT(control("stop").text, HasSubstr("stopped"));
            }
            const std::string report = terminal.await("The program was stopped by");
            EXPECT_THAT(report, HasSubstr(expected));
            EXPECT_THAT(report, HasSubstr("did not finish a launch of forever"));
        }
    }
}

TEST_F(Collection, AccessTakesOneChildOfALauncher) {
    write("launcher", built("reduce").string() + "\n" + built("phases").string() + " fill\n");
    const Transcript run =
        offload({"access", "--executable-of-interest", "phases", "--", "sh", "launcher"});
    EXPECT_THAT(run.text, HasSubstr("1 site, ranked by wasted traffic. 1 launch was analysed"));
    EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
    EXPECT_THAT(
        offload({"access", "--executable-of-interest", "other", "--", "sh", "launcher"}).text,
        HasSubstr("These used OpenCL or Level Zero: phases, reduce."));
}

TEST_F(Collection, AJobsRanksGiveOneReport) {
    const Transcript run = under_mpirun("check", "fill overrun rank 2 two_loops");
    EXPECT_EQ(run.count("done\n"), 4U);
    EXPECT_THAT(run.lines_starting("P1 "), ElementsAre(testing::EndsWith("ranks 0-3")));
    EXPECT_THAT(run.lines_starting("P2 "), ElementsAre(testing::EndsWith("rank 2")));
    EXPECT_EQ(run.count("3 findings. 9 launches were checked"), 1U);
    EXPECT_EQ(run.status, 8);

    EXPECT_EQ(under_mpirun("access", "fill").count("kernel fill, ranks 0-3"), 1U);
    EXPECT_EQ(list_directory(path("r")).size(), 2U);
    const auto first = nlohmann::json::parse(
        execute({"sh", "-c", "\"$0\" report --result-dir r/run-001 --format json 2> errors",
                 built("gdb-offload")})
            .text);
    EXPECT_EQ(first.at("findings").at(0).at("ranks").dump(), "[0,1,2,3]");
}

TEST_F(Collection, ARankThatFailsReportsBeforeTheOthersAreEnded) {
    const Transcript run = under_mpirun("check", "fill overrun rank 1 fail await never");
    EXPECT_EQ(run.count("P1 out-of-bounds"), 1U);
    EXPECT_EQ(run.status, 4 + 8 + 16);
}

TEST_F(Collection, SlurmsRanksMeetInTheDirectory) {
    write("job", "for rank in 0 1 2; do SLURM_PROCID=$rank \"$@\" & done; wait\n");
    environment_.merge(EnvironmentChanges{
        {"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "3"}});
    const Transcript run = execute(
        {"sh", "job", built("gdb-offload"), "check", "--", built("phases"), "fill", "overrun"});
    EXPECT_THAT(run.lines_starting("P1 "), ElementsAre(testing::EndsWith("ranks 0-2")));
}

} // namespace
} // namespace offload::test
