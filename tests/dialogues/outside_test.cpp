// Other people's loaders, compilers, annotations and launchers.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

using Outside = Checker;

TEST_F(Outside, KhronossNewestLoaderStartsTheAgent) {
    EXPECT_THAT(offload({"preflight", built("reduce_strictly")}).text,
                HasSubstr("strict/libOpenCL.so.1 takes layers"));
    const Report report = report_on({"reduce_strictly"});
    EXPECT_THAT(report.output, HasSubstr("sums: 2584 2784"));
    EXPECT_EQ(report.checked, 1U);
}

TEST_F(Outside, ALoaderThatDropsTheAgentIsNamedAndReplaced) {
    environment_["TEST_LAYER_START"] = "clInitLayerInANewWay";
    EXPECT_THAT(offload({"preflight", built("reduce_strictly")}).text,
                HasSubstr("starts layers in a way that this gdb-offload does not know"));
    EXPECT_EQ(report_on({"reduce_strictly"}).checked, 1U);
    // Behind a launcher, preflight does not see which loader the program has.
    EXPECT_THAT(check({"/usr/bin/env", built("reduce_strictly")}).text,
                HasSubstr("reduce_strictly was not analysed, because its OpenCL loader did not"));
}

TEST_F(Outside, PreflightFindsTheDriversThatTheProgramFinds) {
    std::filesystem::copy(built("devices_with_rpath"), path("app"));
    std::filesystem::create_directory(path("own"));
    std::filesystem::create_symlink("/usr/lib/x86_64-linux-gnu/libpocl.so.2",
                                    path("own/libvendor.so"));
    // PoCL looks for its devices' modules beside itself.
    std::filesystem::create_symlink("/usr/lib/x86_64-linux-gnu/pocl", path("own/pocl"));
    write("vendors/own.icd", "libvendor.so\n");
    environment_["OCL_ICD_VENDORS"] = path("vendors");
    ASSERT_EQ(execute({"./app", "cpu"}).text, "found a CPU\n");
    EXPECT_THAT(offload({"preflight", "./app"}).text, HasSubstr("pass  opencl-platforms"));
}

TEST_F(Outside, Clang22sRegionsStopAndAreChecked) {
    if (!file_exists(built("regions_by_clang_22"))) {
        ASSERT_FALSE(environment_value("CI")) << "CI needs clang 22";
        GTEST_SKIP() << "no clang 22; scripts/setup unpacks one";
    }
    const Transcript run = debug(
        {"break " + at("regions.c", "store") + " if i == 9", "run", "print scaled", "continue"},
        {"regions_by_clang_22"});
    EXPECT_THAT(run.values(), ElementsAre("27"));
    EXPECT_THAT(run.text, HasSubstr("exited normally"));

    EXPECT_EQ(report_on({"mappings_by_clang_22", "short_section", "0"}).status, 0);
    const Report faulty = report_on({"mappings_by_clang_22", "short_section", "1"});
    ASSERT_EQ(faulty.findings.size(), 1U);
    EXPECT_EQ(faulty.findings[0].kind, "out-of-bounds");
    EXPECT_EQ(faulty.findings[0].count, 50U);
    // This runtime loads the image for device 0 too, although no region runs there.
    EXPECT_THAT(check({"mappings_by_clang_22", "other_device", "1"}).text,
                HasSubstr("P1 wrong-device-pointer"));
}

TEST_F(Outside, TheSummarySaysWhenTheCpuPosed) {
    for (const char* analysis : {"check", "access"}) {
        EXPECT_THAT(offload({analysis, "--device", "cpu", "--", built("devices"), "gpu"})
                        .lines_starting("Note: the CPU posed as a GPU"),
                    ElementsAre(HasSubstr("--no-pose")));
    }
    EXPECT_THAT(check({"devices", "cpu"}, {"--device", "cpu"}).text, Not(HasSubstr("posed")));
}

TEST_F(Outside, AdvisorsFortranModuleFindsEveryFunction) {
    const Transcript run = check({"fortran_annotations"});
    EXPECT_THAT(run.lines_starting("P1 out-of-bounds"),
                ElementsAre(testing::EndsWith("site solve")));
    EXPECT_THAT(run.text, HasSubstr("1 launch was checked, 1 in a pause"));
    EXPECT_EQ(run.status, 8);
}

} // namespace
} // namespace offload::test
