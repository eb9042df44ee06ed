// Finding the user's file for a kernel that arrives as a string, in units, or as a binary.
#include "server/contracts/locations.h"
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

const std::string kernel = "__kernel void fill(__global int* out) {\n"
                           "    int id = get_global_id(0);\n"
                           "    out[id] = id * 7;\n"
                           "}\n";

class Sources : public Workspace {
protected:
    /// Expects line 3 of `location`'s file to stop in work-item 2, and to show its text.
    void expect_stop(const std::string& location, Strings arguments,
                     const Strings& options = {}) const {
        arguments.insert(arguments.begin(), "run_kernel");
        const Transcript run =
            debug({"break " + location + " if id == 2", "run", "print id", "continue"}, arguments,
                  options);
        EXPECT_THAT(run.stops(), ElementsAre("3 in (2,0,0)"));
        EXPECT_THAT(run.text, HasSubstr("out[id] = "));
        EXPECT_THAT(run.values(), ElementsAre("2"));
        EXPECT_THAT(run.text, HasSubstr("out: 0 7 14 21"));
    }
};

TEST_F(Sources, CrlfAndAByteOrderMark) {
    write("k.cl", "\xEF\xBB\xBF" + replace_all(kernel, "\n", "\r\n"));
    expect_stop("k.cl:3", {"-s", kernel, "fill"});
    expect_stop("k.cl:3", {"fill", "k.cl"});
}

TEST_F(Sources, APreambleAndSeveralStrings) {
    write("helper.cl", "int seven(int value) {\n    return value * SEVEN;\n}");
    write("k.cl", replace_all(kernel, "id * 7", "seven(id)"));
    const Strings arguments{"-p", "#define SEVEN 7\n\n\n", "fill", "helper.cl", "k.cl"};
    expect_stop("k.cl:3", arguments);
    const Transcript run =
        debug({"break helper.cl:2 if value == 3", "run"},
              {"run_kernel", "-p", "#define SEVEN 7\n", "fill", "helper.cl", "k.cl"});
    EXPECT_THAT(run.stops(), ElementsAre("2 in (3,0,0)"));
}

TEST_F(Sources, IncludesAndDefinitionsFollowTheirFiles) {
    write("k.cl", replace_all(replace_all(kernel, "id * 7", "times(id)"), "__kernel",
                              "#include \"times.h\"\n__kernel"));
    const auto result_with = [&](const std::string& factor) {
        write("headers/times.h",
              "inline int times(int value) {\n    return value * " + factor + ";\n}\n");
        return debug({"tbreak times.h:2", "run", "print value + BASE", "continue"},
                     {"run_kernel", "-o", "-I headers -D BASE=5", "fill", "k.cl"});
    };
    const Transcript first = result_with("BASE");
    EXPECT_THAT(first.values(), ElementsAre("5"));
    EXPECT_THAT(first.text, HasSubstr("out: 0 5 10 15"));
    EXPECT_THAT(result_with("(BASE + 1)").text, HasSubstr("out: 0 6 12 18"));
}

TEST_F(Sources, AFileBesideTheProgramOrInASourceDirectory) {
    write("../elsewhere/deep/k.cl", kernel);
    expect_stop("k.cl:3", {"-s", kernel, "fill"}, {"--source-dir", "../elsewhere"});
    std::filesystem::copy(built("run_kernel"), path("../elsewhere"));
    Strings words = batch_options({"break k.cl:3", "run"});
    words.insert(words.end(), {"../elsewhere/run_kernel", "-s", kernel, "fill"});
    EXPECT_THAT(offload(words).stops(), ElementsAre("3 in (0,0,0)"));
}

TEST_F(Sources, OfTwoEqualFilesTheOneWithTheBreakpointWins) {
    write("a.cl", kernel);
    write("src/b.cl", kernel);
    expect_stop("src/b.cl:3", {"fill", "a.cl"});
}

TEST_F(Sources, AGeneratedKernelGetsAStableReadableFile) {
    const Strings program{"run_kernel", "-s", replace_all(kernel, "\n", " "), "fill"};
    const auto file_named = [&] {
        return split(debug({"run", "info offload kernels"}, program).lines_starting("fill ").at(0))
            .at(1);
    };
    const std::string place = file_named();
    EXPECT_EQ(file_named(), place);
    ASSERT_THAT(place, testing::EndsWith("/fill.cl:1"));
    EXPECT_EQ(read_file(place.substr(0, place.size() - 2)), kernel);
    expect_stop("fill.cl:3", {program.begin() + 1, program.end()});
}

TEST_F(Sources, CompileAndLink) {
    write("embedded source.h", "int seven(int value);\nstatic int one(void) { return 1; }\n");
    write("helper.cl",
          "#include \"embedded.h\"\nint seven(int value) {\n    return value * 7 * one();\n}\n");
    write("k.cl", "int seven(int); " + replace_all(kernel, "id * 7", "seven(id)"));
    const Transcript run =
        debug({"break helper.cl:3 if value == 2", "run", "bt 2", "step", "continue"},
              {"run_kernel", "-L", "-H", "embedded source.h", "fill", "helper.cl", "k.cl"});
    EXPECT_THAT(run.stops(), ElementsAre("3 in (2,0,0)", "2 in (2,0,0)"));
    EXPECT_THAT(run.text, HasSubstr("at k.cl:3"));
    EXPECT_THAT(run.text, HasSubstr("at embedded source.h:2"));
    EXPECT_THAT(run.text, HasSubstr("out: 0 7 14 21"));
}

TEST_F(Sources, SpirvWithDebugInfoAndTruncatedSpirv) {
    REQUIRE_SYCL();
    use_intel_runtime();
    write("k.cl", kernel);
    ASSERT_EQ(
        execute(split("clang-19 -x cl -target spir64 -g -O0 -emit-llvm -c k.cl -o k.bc")).status,
        0);
    ASSERT_EQ(
        execute({Path(OFFLOAD_BUILD_DIR) / "lib/gdb-offload/llvm-spirv-19", "k.bc", "-o", "k.spv"})
            .status,
        0);
    expect_stop("k.cl:3", {"-I", "fill", "k.spv"});

    write("cut.spv", read_file(path("k.spv")).substr(0, 402));
    const Transcript run = debug({"run"}, {"run_kernel", "-I", "fill", "cut.spv"});
    EXPECT_EQ(run.count("truncated or damaged"), 1U);
}

TEST_F(Sources, ACachedBinaryIsTiedBackIfItWasSeenBeingBuilt) {
    write("k.cl", kernel);
    const Strings arguments{"-B", "k.bin", "fill", "k.cl"};
    expect_stop("k.cl:3", arguments);
    ASSERT_TRUE(file_exists(path("k.bin")));
    expect_stop("k.cl:3", arguments);
}

TEST_F(Sources, AnUnknownBinarySaysHowToGetPastTheCache) {
    write("k.cl", kernel);
    ASSERT_EQ(execute({built("run_kernel"), "-B", "k.bin", "fill", "k.cl"}).status, 0);
    const Transcript run =
        debug({"break k.cl:3", "run"}, {"run_kernel", "-B", "k.bin", "fill", "k.cl"});
    EXPECT_THAT(run.lines_starting("gdb-offload: breakpoint 1"),
                ElementsAre(HasSubstr("delete the program's cached kernel binaries")));
    EXPECT_THAT(run.text, HasSubstr("out: 0 7 14 21"));
}

TEST_F(Sources, AProgramBuiltAgainAndAgainStopsEachTime) {
    write("k.cl", kernel);
    const Transcript run =
        debug({"break k.cl:3 if id == 1", "run", "continue", "continue", "continue"},
              {"run_kernel", "-r", "3", "fill", "k.cl"});
    EXPECT_THAT(run.stops(), ElementsAre("3 in (1,0,0)", "3 in (1,0,0)", "3 in (1,0,0)"));
}

TEST_F(Sources, ADamagedCacheIsRebuilt) {
    start_without_cache();
    write("k.cl", kernel);
    expect_stop("k.cl:3", {"fill", "k.cl"});
    for (const Path& file : list_directory(cache() / "modules")) {
        if (file.filename().string().starts_with(module_prefix)) {
            write_file(file, read_file(file).substr(0, 1000));
        }
    }
    expect_stop("k.cl:3", {"fill", "k.cl"});
}

} // namespace
} // namespace offload::test
