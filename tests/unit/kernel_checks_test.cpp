// Each check of kernels, on faulty kernels and on ones that differ only in being correct.
#include "tests/unit/kernel_files.h"

namespace offload::engine {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

Strings findings_of(const FileRun& run) {
    Strings lines;
    for (const Finding& finding : run.findings) {
        Strings words{about(finding.kind).name, std::to_string(finding.count)};
        for (const Location& location : finding.locations) {
            words.push_back(describe(location.place));
        }
        // The distance between two buffers differs from run to run, and so may the work-item that
        // runs when a deadlock's time is up.
        const bool varies =
            finding.kernel.ends_with("another_buffer") || finding.kind == FindingKind::deadlock;
        words.push_back(varies ? "" : finding.message);
        lines.push_back(join(words, " "));
    }
    return lines;
}

void expect_each_fault_once(const std::string& file, const FileRun& run) {
    const std::vector<test::Expected> faults = test::expected_in(file);
    ASSERT_GT(faults.size(), 5U);
    EXPECT_THAT(findings_of(run), SizeIs(faults.size()));
    for (const test::Expected& fault : faults) {
        const auto matches = [&](const Finding& finding) { return is_about(finding, fault); };
        EXPECT_EQ(std::ranges::count_if(run.findings, matches), 1) << fault.name;
    }
}

void expect_pass(const std::string& file, const FileRun& run) {
    EXPECT_THAT(findings_of(run), IsEmpty());
    EXPECT_EQ(run.checked, test::expected_in(file).size());
}

class KernelChecks : public testing::TestWithParam<std::string> {
protected:
    static std::string file() { return GetParam() + ".cl"; }

    static FileRun on_threads(uint64_t jobs, bool faulty) {
        FileOptions options{.faulty = faulty};
        options.settings.jobs = jobs;
        return run_kernels(file(), options);
    }
};

TEST_P(KernelChecks, FindEachFaultOnceOnAnyNumberOfThreads) {
    const FileRun alone = on_threads(1, true);
    expect_each_fault_once(file(), alone);
    EXPECT_EQ(findings_of(on_threads(2, true)), findings_of(alone));
    EXPECT_EQ(findings_of(on_threads(4, true)), findings_of(alone));
}

TEST_P(KernelChecks, PassEachCorrectKernelOnAnyNumberOfThreads) {
    const FileRun alone = on_threads(1, false);
    const FileRun shared = on_threads(4, false);
    expect_pass(file(), alone);
    expect_pass(file(), shared);
    EXPECT_EQ(shared.results, alone.results);
}

TEST_P(KernelChecks, AgreeWithTheCopyThatGdbStepsIn) {
    FileOptions options{.faulty = true, .optimised = false};
    expect_each_fault_once(file(), run_kernels(file(), options));
    // A debugger hears of each finding at once, even of one that a later finding explains.
    options.has_debugger = true;
    const std::vector<Finding> heard = run_kernels(file(), options).findings;
    for (const test::Expected& fault : test::expected_in(file())) {
        const auto matches = [&](const Finding& finding) { return is_about(finding, fault); };
        EXPECT_TRUE(std::ranges::any_of(heard, matches)) << fault.name;
    }
    options.faulty = false;
    expect_pass(file(), run_kernels(file(), options));
}

INSTANTIATE_TEST_SUITE_P(Engine, KernelChecks,
                         testing::Values("memory", "unwritten", "races", "ordering"),
                         [](const auto& info) { return info.param; });

/// The parameter says whether the copy is optimised.
class Waits : public testing::TestWithParam<bool> {
protected:
    /// A copy that is not optimised is several times as slow.
    static int rounds() { return GetParam() ? 500000 : 100000; }

    static FileRun run(bool faulty) {
        // Each counted loop takes several times as long as this.
        const Settings settings{.checks = Checks::all,
                                .deadlock_after = std::chrono::milliseconds(4)};
        return run_kernels("waits.cl", {faulty, GetParam(), !GetParam(), settings, false,
                                        "-DROUNDS=" + std::to_string(rounds())});
    }
};

TEST_P(Waits, CountedLoopsRunToTheirEnd) {
    const FileRun counted = run(false);
    expect_pass("waits.cl", counted);
    for (const auto& [kernel, counts] : counted.results) {
        EXPECT_EQ(counts[0], (kernel == "sums" ? 3 : 1) * rounds()) << kernel;
        EXPECT_EQ(counts[1], 0) << kernel;
    }
}

TEST_P(Waits, CountingItsRoundsDoesNotExcuseAWait) {
    expect_each_fault_once("waits.cl", run(true));
}

INSTANTIATE_TEST_SUITE_P(Engine, Waits, testing::Bool(),
                         [](const auto& info) { return info.param ? "optimised" : "stepped"; });

} // namespace
} // namespace offload::engine
