#include "tests/support/checker.h"

namespace offload::test {
namespace {

class CheckInGdb : public Checker {
protected:
    static std::string line(const std::string& file, const std::string& name) {
        const std::vector<Expected> all = expected_in(file);
        return split(std::ranges::find(all, name, &Expected::name)->places.back(), ":").back();
    }
};

TEST_F(CheckInGdb, StopsInTheGuiltyWorkItemAndGoesOnSafely) {
    const Transcript run = debug(
        {"run", "print index", "print $_workitem_global_id", "continue", "info offload findings"},
        kernels("memory.cl", true, {"past_the_end"}), {"--check"});
    EXPECT_THAT(run.stops(), ElementsAre(line("memory.cl", "past_the_end") + " in (63,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("64", "{63, 0, 0}"));
    EXPECT_THAT(run.text,
                HasSubstr("work-item (63,0,0) wrote b[64], but b holds 64 elements (256 bytes)"));
    EXPECT_THAT(run.text, HasSubstr("past_the_end: 0 7 7 7\n"));
    EXPECT_THAT(run.text, HasSubstr("gdb-offload: 1 finding. 1 launch was checked, 0 skipped."));
    EXPECT_THAT(run.text, HasSubstr("1 finding so far."));
}

TEST_F(CheckInGdb, StopsBeforeTheAccess) {
    const Transcript run = debug({"run", "print b[0]", "next", "print b[0]"},
                                 kernels("races.cl", true, {"different_values"}), {"--check"});
    EXPECT_EQ(run.stops().at(0), line("races.cl", "different_values") + " in (16,0,0)");
    EXPECT_THAT(run.values(), ElementsAre("0", "1"));
}

TEST_F(CheckInGdb, StopsOncePerFindingBesideBreakpoints) {
    const std::string faulty = line("memory.cl", "next_private_array");
    const Transcript run = debug({"offload break memory.cl:" + faulty + " item 9", "run",
                                  "continue", "print second", "continue"},
                                 kernels("memory.cl", true, {"next_private_array"}), {"--check"});
    EXPECT_THAT(run.stops(), ElementsAre(faulty + " in (4,0,0)", faulty + " in (9,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("{5, 6, 7, 8}"));
}

TEST_F(CheckInGdb, WorksInGpuMode) {
    environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
    const Transcript run =
        debug({"run", "print index"}, kernels("memory.cl", true, {"past_the_end", "gpu"}),
              {"--check", "--device", "gpu"});
    EXPECT_THAT(run.text, HasSubstr("the program keeps its GPU"));
    EXPECT_THAT(run.values(), ElementsAre("64"));
}

TEST_F(CheckInGdb, StopsOnTheHostsLine) {
    const Transcript access = debug({"run", "print index", "continue"},
                                    {"host_memory", "host.cl", "unmapped_svm", "bug"}, {"--check"});
    EXPECT_THAT(access.values(), ElementsAre("0"));
    EXPECT_THAT(access.text, HasSubstr(at("host_memory.c", "unmapped") + "\n"));
    EXPECT_THAT(access.text, HasSubstr("done\n"));

    const Transcript call = debug({"run", "print count"},
                                  {"host_memory", "host.cl", "released_twice", "bug"}, {"--check"});
    EXPECT_THAT(call.values(), ElementsAre("1"));
}

TEST_F(CheckInGdb, StopsInSyclCodeAboveTheHeaders) {
    REQUIRE_SYCL();
    const Transcript run =
        debug({"run", "print id[0]", "continue", "print bug"},
              {"sycl_faults", "bug", "atomic_in_header", "copy_too_long"}, {"--check"});
    EXPECT_THAT(run.stops(),
                ElementsAre(line("sycl_faults.cpp", "atomic_in_header") + " in (63,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("63", "1"));
}

TEST_F(CheckInGdb, RunsAgainToOneFindingFromAnywhere) {
    ASSERT_EQ(check(kernels("memory.cl", true, {"past_the_end", "private_through_helper"})).status,
              8);
    write("elsewhere/empty", "");
    const Transcript run = execute({"env", "-C", "elsewhere", built("gdb-offload"), "--finding",
                                    "P2", "--result-dir", "../gdb-offload-results", "-nx",
                                    "--batch", "-ex", "print at", "-ex", "print total"});
    EXPECT_THAT(run.stops(),
                ElementsAre(line("memory.cl", "private_through_helper") + " in (0,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("3", "3"));

    const Transcript missing = offload({"--finding", "P3"});
    EXPECT_THAT(missing.text, HasSubstr("there is no finding P3"));
    EXPECT_EQ(missing.status, 1);
}

TEST_F(CheckInGdb, SaysWhenAFindingIsGone) {
    ASSERT_EQ(check(kernels("memory.cl", true, {"past_the_end"})).status, 8);
    write("memory.cl", replace_all(read_file(path("memory.cl")), "I + BUG;", "I;"));
    EXPECT_THAT(offload({"--finding", "P1", "-nx", "--batch"}).text,
                HasSubstr("finding P1 did not come up"));
}

TEST_F(CheckInGdb, PassesSuppressedFindings) {
    write("quiet.txt", "out-of-bounds kernel=past_*\n");
    const Transcript run = debug({"run"}, kernels("memory.cl", true, {"past_the_end"}),
                                 {"--check", "--suppressions", "quiet.txt"});
    EXPECT_THAT(run.stops(), IsEmpty());
    EXPECT_THAT(run.text, HasSubstr("no findings, and 1 suppressed"));
}

} // namespace
} // namespace offload::test
