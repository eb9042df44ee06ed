// What real applications do to their kernels, and what a finding says about the host.
#include "tests/support/checker.h"

#include <fmt/core.h>

namespace offload::test {
namespace {

class Applications : public Checker {
protected:
    [[nodiscard]] std::string report_as(const std::string& format) const {
        return offload({"report", "--format", format}).text;
    }

    const std::string kernel_ = "kernel void fill(global int* out) {\n"
                                "    int id = get_global_id(0);\n"
                                "    out[id] = id * 7;\n"
                                "}\n";
};

TEST_F(Applications, EachGeneratedKernelHasItsOwnFile) {
    const std::string text = "int seven(int x) { int y = x * 7; return y; }\n"
                             "kernel void first(global int* out) { out[0] = seven(1); }\n"
                             "kernel void NAME(global int* out) {\n"
                             "    int id = get_global_id(0);\n"
                             "    out[id] = seven(id) + __LINE__;\n"
                             "}\n";
    const Transcript run = debug({"tbreak second", "run", "break 3", "delete", "next", "step",
                                  "next", "print y", "info offload kernels", "continue"},
                                 {"run_kernel", "-o", "-DNAME=second", "-s", text, "second"});
    EXPECT_THAT(run.stops(),
                ElementsAre("7 in (0,0,0)", "8 in (0,0,0)", "2 in (0,0,0)", "3 in (0,0,0)"));
    EXPECT_THAT(run.text, HasSubstr("/second.cl:7\n7\t    int id = get_global_id(0);"));
    EXPECT_THAT(run.text, HasSubstr("use `break seven.cl:3`"));
    EXPECT_THAT(run.text, HasSubstr("built with -DNAME=second"));
    EXPECT_THAT(run.text, Not(HasSubstr("more recent")));
    EXPECT_THAT(run.text, Not(HasSubstr("No line")));
    EXPECT_THAT(run.text, HasSubstr("out: 5 12 19 26"));
    EXPECT_THAT(debug({"break second.cl:3", "run"},
                      {"run_kernel", "-s", replace_all(text, "NAME", "second"), "second"})
                    .stops(),
                ElementsAre("3 in (0,0,0)"));
}

TEST_F(Applications, TheFullPathOfAMissingFileStopsAndShowsTheText) {
    const Transcript run =
        debug({"break /build/gone/k.cl:12", "run"},
              {"run_kernel", "-s", "#line 10 \"/build/gone/k.cl\"\n" + kernel_, "fill"});
    EXPECT_THAT(run.text, HasSubstr("12\t    out[id] = id * 7;"));
}

TEST_F(Applications, AnEditedFileIsReadAgainAtTheNextBuild) {
    write("../kernels/k.cl", kernel_);
    const Transcript run = debug(
        {"break k.cl:2 if get_global_id(0) == 0", "run", "shell sed -i s/7/9/ ../kernels/k.cl",
         "next", "run -o '-I ../kernels' -s \"$(cat ../kernels/k.cl)\" fill", "next"},
        {"run_kernel", "-o", "-I ../kernels", "-s", kernel_, "fill"});
    EXPECT_THAT(run.lines_starting("3\t"), ElementsAre(HasSubstr("id * 7"), HasSubstr("id * 9")));
    EXPECT_EQ(run.count("k.cl has changed since the program built its kernels"), 1U);
}

TEST_F(Applications, AProgramIsMadeToRebuildOnlyABinaryThatIsUnknown) {
    write("k.cl", kernel_);
    const Strings program{"run_kernel", "-B", "k.bin", "fill", "k.cl"};
    ASSERT_EQ(execute({built("run_kernel"), "-B", "k.bin", "fill", "k.cl"}).status, 0);
    const int64_t first_build = modification_time(path("k.bin"));
    environment_["GDB_OFFLOAD_REBUILD"] = "1";
    EXPECT_EQ(report_on(program).checked, 1U);
    const int64_t second_build = modification_time(path("k.bin"));
    EXPECT_NE(second_build, first_build);
    EXPECT_EQ(report_on(program).checked, 1U);
    EXPECT_EQ(modification_time(path("k.bin")), second_build);

    environment_["VIENNACL_CACHE_PATH"] = path();
    EXPECT_THAT(
        check({"/bin/sh", "-c", "echo [$OPENCV_OPENCL_CACHE_ENABLE$VIENNACL_CACHE_PATH]"}).text,
        HasSubstr("[0]"));
}

TEST_F(Applications, EveryFormatHasTheBuildOptionsAndTheScriptsCalls) {
    const Report report = report_on({"/usr/bin/python3", source("overrun.py")});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_THAT(report.findings[0].places, ElementsAre("one.cl:1", at("overrun.py", "create")));
    const std::string file = source("overrun.py");
    const int launch = line_of("overrun.py", "launch");
    for (const char* format : {"text", "csv", "html", "sarif", "github"}) {
        const std::string text = report_as(format);
        EXPECT_THAT(text, HasSubstr("pyopencl/cl"));
        EXPECT_THAT(text, HasSubstr(fmt::format("größe at {}:{}", file, launch)));
        EXPECT_THAT(text, HasSubstr(at("overrun.py", "call")));
    }
    EXPECT_THAT(report_as("xml"),
                testing::AllOf(HasSubstr("pyopencl/cl</build_options>"),
                               HasSubstr(fmt::format(R"(line="{}" function="größe")", launch))));
    EXPECT_THAT(report_as("json"), testing::AllOf(HasSubstr(R"("build_options": "-I )"),
                                                  HasSubstr(R"("function": "größe")")));
}

TEST_F(Applications, OptimisedSyclHasTheRightNamesAndAnUncaughtExceptionItsLine) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const Report report = report_on({"names"});
    ASSERT_EQ(report.findings.size(), 3U);
    EXPECT_EQ(report.findings[0].kernel, "halve_lambda");
    EXPECT_THAT(
        report_as("text"),
        HasSubstr("called by main at " +
                  (source("names.cpp").parent_path() / at("names.cpp", "launch")).string()));
    EXPECT_THAT(report.findings[1].message, HasSubstr("shorter[12]"));
    EXPECT_THAT(report.findings[2].message,
                HasSubstr("an uncaught sycl::exception ended the program: NULL"));
    EXPECT_THAT(report.findings[2].places, ElementsAre(at("names.cpp", "throws")));
    EXPECT_EQ(report.findings[2].count, 1U);
}

} // namespace
} // namespace offload::test
