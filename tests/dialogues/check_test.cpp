// Each check, on a faulty program and on one that differs only in being correct.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using testing::IsSupersetOf;
using testing::SizeIs;

/// One finding for each group of marked lines, and no other.
void expect_exactly(const Report& report, const std::vector<Expected>& expected) {
    ASSERT_GT(expected.size(), 5U);
    EXPECT_THAT(report.findings, SizeIs(expected.size()));
    for (const Expected& fault : expected) {
        EXPECT_EQ(1, std::ranges::count_if(report.findings,
                                           [&](const Found& found) {
                                               return found.kind == fault.kind &&
                                                      testing::Matches(IsSupersetOf(fault.places))(
                                                          found.places);
                                           }))
            << fault.kind << " in " << fault.name;
    }
    EXPECT_EQ(report.status, 8);
}

struct HostFault {
    std::string program;
    std::string scenario;
    std::string kind;
    Strings markers; ///< In the program, or in the file that they name first.
};

void PrintTo(const HostFault& fault, std::ostream* stream) {
    *stream << fault.scenario;
}

class HostChecks : public Checker, public testing::WithParamInterface<HostFault> {};

TEST_P(HostChecks, FindTheFaultAndPassItsTwin) {
    const HostFault& fault = GetParam();
    const Report correct = report_on({fault.program, "host.cl", fault.scenario});
    EXPECT_THAT(correct.findings, SizeIs(0));
    EXPECT_EQ(correct.status, 0);

    const Report faulty = report_on({fault.program, "host.cl", fault.scenario, "bug"});
    ASSERT_THAT(faulty.findings, SizeIs(1));
    EXPECT_EQ(faulty.findings[0].kind, fault.kind);
    for (const std::string& marker : fault.markers) {
        const Strings parts = split(marker);
        EXPECT_THAT(faulty.findings[0].places,
                    testing::Contains(
                        at(parts.size() > 1 ? parts[0] : fault.program + ".c", parts.back())));
    }
    EXPECT_EQ(faulty.status, 8);
    EXPECT_THAT(faulty.output, HasSubstr("done\n"));
}

const std::string produce = "host.cl produce";
const std::string consume = "host.cl consume";

const std::vector<HostFault> host_faults{
    {"host_memory", "sub_buffer", "out-of-bounds", {produce}},
    {"host_memory", "outside_image", "out-of-bounds", {"host.cl paint"}},
    {"host_memory", "read_only", "access-mode", {produce}},
    {"host_memory", "write_only", "access-mode", {consume}},
    {"host_memory", "null_argument", "null-dereference", {consume}},
    {"host_memory", "released_argument", "use-after-free", {consume, "release"}},
    {"host_memory", "freed_in_flight", "use-after-free", {consume, "early_free"}},
    {"host_memory", "host_after_free", "use-after-free", {"late_write"}},
    {"host_memory", "released_twice", "invalid-free", {"release_again"}},
    {"host_memory", "interior_free", "invalid-free", {"interior_free"}},
    {"host_memory", "parent_released_first", "leak", {"part"}},
    {"host_memory", "unmapped_svm", "device-pointer-on-host", {"unmapped"}},
    {"host_memory", "host_pointer", "host-pointer-on-device", {"host.cl follow"}},
    {"host_memory", "other_context", "wrong-device-pointer", {consume}},
    {"host_memory", "half_written_svm", "uninitialized-read", {consume}},
    {"host_memory", "half_written_map", "uninitialized-read", {consume}},
    {"host_memory", "copy_of_unwritten", "uninitialized-read", {consume, "copy"}},
    {"host_memory", "rectangle", "uninitialized-read", {consume}},
    {"host_memory", "upload_too_large", "invalid-argument", {"upload"}},
    {"host_memory", "too_much_local", "invalid-argument", {"host.h launch"}},
    {"host_order", "two_queues", "kernel-race", {produce, consume}},
    {"host_order", "consumer_first", "kernel-race", {produce, consume}},
    {"host_order", "halves", "kernel-race", {produce}},
    {"host_order", "earlier_of_two_readers", "kernel-race", {produce, consume}},
    {"host_order", "ordered_by_the_host", "kernel-race", {produce, consume}},
    {"host_order", "upload_and_launch", "kernel-race", {"racing_upload", consume}},
    {"host_order", "launch_and_download", "kernel-race", {"racing_download", produce}},
    {"host_order", "result_on_the_stack", "host-race", {"stack_read", "stack_use"}},
    {"host_order", "source_reused", "host-race", {"source", "reuse"}},
    {"host_order", "source_scrubbed", "host-race", {"scrubbed_source", "scrub"}},
    {"host_order", "shared_in_flight", "host-race", {"beside", produce}},
    {"host_order", "own_memory_in_flight", "host-race", {"own_write", consume}},
    {"host_order", "still_mapped", "host-race", {"map", produce}},
    {"host_order", "callback", "host-race", {"announced_read", "announced_use"}},
    {"host_order", "gated", "deadlock", {"stuck", "gate"}},
    {"host_order", "gate_in_thread", "deadlock", {"stuck_on_event"}},
};

INSTANTIATE_TEST_SUITE_P(Check, HostChecks, testing::ValuesIn(host_faults),
                         [](const auto& info) { return info.param.scenario; });

using Check = Checker;

// The unit tests run every file of faulty kernels in the engine alone. These go through OpenCL.

TEST_F(Check, FindsEachFaultOfAFileOnceAndPassesItsTwin) {
    const std::vector<Expected> faults = expected_in("unwritten.cl");
    expect_exactly(report_on(kernels("unwritten.cl", true)), faults);
    const Report correct = report_on(kernels("unwritten.cl", false));
    EXPECT_THAT(correct.findings, SizeIs(0));
    EXPECT_EQ(correct.checked, faults.size());
    EXPECT_EQ(correct.status, 0);
}

TEST_F(Check, TakesSubGroupsFromTheDevice) {
    REQUIRE_SYCL();
    use_intel_runtime();
    expect_exactly(report_on(kernels("ordering.cl", true)), expected_in("ordering.cl"));
}

TEST_F(Check, FindsEachFaultUnderGdb) {
    write("all.gdb", "run\nwhile $_isvoid($_exitcode)\ncontinue\nend\n");
    const Transcript run = debug({"source all.gdb"}, kernels("races.cl", true), {"--check"});
    for (const Expected& fault : expected_in("races.cl")) {
        EXPECT_TRUE(std::ranges::any_of(fault.places, [&](const std::string& place) {
            return contains(run.text, fault.kind + ": " + place + ", kernel " + fault.name + ",");
        })) << fault.name;
    }
    EXPECT_THAT(debug({"run"}, kernels("races.cl", false, {"reads_ahead"}), {"--check"}).text,
                HasSubstr("gdb-offload: no findings."));
}

TEST_F(Check, FindsEachSyclFaultOnce) {
    REQUIRE_SYCL();
    expect_exactly(report_on({"sycl_faults", "bug"}), expected_in("sycl_faults.cpp"));
}

TEST_F(Check, AWaitThatAHostAccessorBlocksIsADeadlockUnlessAThreadEndsIt) {
    REQUIRE_SYCL();
    const Report report = report_on({"sycl_faults", "bug", "blocked_by_host_accessor"});
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kind, "deadlock");
    EXPECT_EQ(report.findings[0].places[0], at("sycl_faults.cpp", "blocked"));
    EXPECT_EQ(report.findings[0].places[1], at("sycl_faults.cpp", "held"));
    EXPECT_EQ(report_on({"sycl_faults", "blocked_by_host_accessor"}).status, 0);
}

TEST_F(Check, PassesCorrectSyclPrograms) {
    REQUIRE_SYCL();
    EXPECT_EQ(report_on({"sycl_faults"}).status, 0);
    EXPECT_EQ(report_on({"transform", "cpu"}).status, 0);
    EXPECT_THAT(debug({"run"}, {"sycl_faults"}, {"--check"}).text,
                HasSubstr("gdb-offload: no findings."));
}

TEST_F(Check, LeavesResultsAsTheyWere) {
    const Transcript alone =
        execute({built("queues"), "in_order", "user_event", "callback", "sub_buffers", "threads"});
    const Report checked =
        report_on({"queues", "in_order", "user_event", "callback", "sub_buffers", "threads"});
    EXPECT_THAT(checked.output, HasSubstr(alone.text));
    EXPECT_EQ(checked.skipped, 0U);
}

TEST_F(Check, FoldsRepeatsAndCountsThem) {
    const Report report =
        report_on(kernels("memory.cl", true, {"into_another_buffer", "into_another_buffer"}));
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].count, 128U);
}

TEST_F(Check, LooksOnlyForWhatIsAsked) {
    EXPECT_EQ(
        report_on(kernels("races.cl", true, {"across_groups"}), {"--checks", "memory"}).status, 0);
    EXPECT_EQ(report_on(kernels("memory.cl", true), {"--checks", "races"}).status, 0);
    EXPECT_EQ(report_on(kernels("races.cl", true, {"across_groups"}),
                        {"--openmp", "-collect", "ti2", "-knob", "offload-target=cpu"})
                  .status,
              8);
}

TEST_F(Check, ChecksOnlySelectedLaunches) {
    const Strings program =
        kernels("memory.cl", true, {"zero_divisor", "past_the_end", "zero_lane", "zero_divisor"});
    const Report report =
        report_on(program, {"--kernel", "zero_*", "--launch-skip", "1", "--launch-count", "1"});
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].kernel, "zero_lane");
    EXPECT_EQ(report.checked, 1U);

    const Transcript none =
        check(kernels("memory.cl", false, {"past_the_end"}), {"--kernel", "other"});
    EXPECT_THAT(none.text, HasSubstr("so this is not a pass"));
    EXPECT_EQ(none.status, 16);
}

TEST_F(Check, NamesALaunchThatItCouldNotCheck) {
    write("asm.cl", "kernel void fast(global int* out) { __asm__(\"\"); out[0] = 1; }\n");
    const Transcript run = check({"run_kernel", "fast", "asm.cl"});
    EXPECT_THAT(run.text,
                HasSubstr("Not checked: 1 launch of fast, because it uses inline assembly."));
    EXPECT_EQ(run.status, 16);
}

TEST_F(Check, AddsTheProgramsFailureToTheStatus) {
    EXPECT_EQ(check({"/bin/false"}).status, 4 + 16);
    EXPECT_THAT(check({"/bin/true"}).text, HasSubstr("no process loaded gdb-offload's agent"));
}

} // namespace
} // namespace offload::test
