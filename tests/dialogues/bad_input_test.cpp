#include "tests/support/workspace.h"

namespace offload::test {
namespace {

class BadInput : public Workspace {
protected:
    void expect_one_message(const Strings& words, const std::string& message) const {
        const Transcript run = offload(words);
        EXPECT_THAT(
            split(run.text, "\n"),
            ElementsAre(testing::AllOf(testing::StartsWith("gdb-offload: "), HasSubstr(message))));
        EXPECT_EQ(run.status, 1);
    }
};

TEST_F(BadInput, ProgramsThatCannotRun) {
    expect_one_message({"./missing"}, "cannot find the program ./missing");
    expect_one_message({"reduce.cl"}, "is not executable");
    expect_one_message({"/tmp"}, "is a directory");
    write("text", "hello\n");
    write("script", "#!/no/such/shell\n");
    for (const char* name : {"text", "script"}) {
        std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
    }
    expect_one_message({"./text"}, "neither a Linux program nor a script");
    expect_one_message({"./script"}, "cannot find /no/such/shell");
}

TEST_F(BadInput, Options) {
    expect_one_message({}, "no program was given");
    expect_one_message({"--frobnicate", built("reduce")}, "unknown option --frobnicate");
    expect_one_message({"--device", "tpu", built("reduce")}, "tpu");
    expect_one_message({"-ex"}, "-ex needs a value");
    expect_one_message({"--source-dir", "nowhere", built("reduce")}, "nowhere");
    expect_one_message({"preflight", "--sysroot", "nowhere"}, "is not a directory");
}

TEST_F(BadInput, AMachineThatLacksSomething) {
    expect_one_message({"--gdb", "/no/gdb", built("reduce")}, "/no/gdb was not found");
    expect_one_message({"--gdb", "/bin/true", built("reduce")}, "cannot run Python");
    expect_one_message({"--sysroot", ".", "--device", "gpu", built("reduce")}, "no GPU was found");
    expect_one_message({"--sysroot", ".", "--stop-on", "device", built("reduce")},
                       "cannot stop on the device");
    std::filesystem::create_directory(path("no-vendors"));
    environment_["OCL_ICD_VENDORS"] = path("no-vendors");
    expect_one_message({"--sysroot", ".", built("reduce")}, "there is no OpenCL platform");
}

TEST_F(BadInput, AKernelThatFailsToCompile) {
    write("k.cl", "__kernel void k(__global int* out) {\n    out[0] = missing;\n}\n");
    const Transcript run = debug({"break k.cl:2", "run"}, {"run_kernel", "k", "k.cl"});
    EXPECT_EQ(run.count("k.cl:2:14: error: use of undeclared identifier 'missing'"), 1U);
    EXPECT_THAT(run.text, HasSubstr("never stopped: its program failed to build"));
    EXPECT_THAT(run.text, HasSubstr("OpenCL error -11"));
}

TEST_F(BadInput, PathsWithSpacesQuotesAndOtherLettersAreOnlyPaths) {
    const std::string folder = "my \"odd\" d\xC3\xA9j\xC3\xA0 'dir' $(touch pwned); `touch pwned`";
    write(folder + "/k\xC3\xA9 y.cl", read_file(path("values.cl")) + "// a copy\n");
    std::filesystem::copy(built("run_kernel"), path(folder + "/my app"));
    environment_["GDB_OFFLOAD_CACHE"] = path(folder + "/cache");
    for (const char* locale : {"C", "C.UTF-8"}) {
        environment_["LC_ALL"] = locale;
        const Transcript run =
            debug({"break 'k\xC3\xA9 y.cl':" + std::to_string(line_of("values.cl", "done")), "run",
                   "bt", "print id", "info offload kernels"},
                  {path(folder + "/my app"), "values", folder + "/k\xC3\xA9 y.cl"});
        EXPECT_THAT(run.values(), ElementsAre("7"));
        EXPECT_THAT(run.lines_starting("#"),
                    ElementsAre(HasSubstr(" values ("), HasSubstr(" main (")));
        EXPECT_THAT(run.lines_starting("values "), ElementsAre(HasSubstr(folder)));
    }
    EXPECT_FALSE(file_exists(path("pwned")));
}

TEST_F(BadInput, ACacheThatCannotBeMadeIsDoneWithout) {
    environment_["GDB_OFFLOAD_CACHE"] = "/proc/no/cache";
    const Transcript run = debug({"break reduce", "run"}, {"reduce"});
    EXPECT_THAT(run.text, HasSubstr("compiled kernels are not kept"));
    EXPECT_THAT(run.stops(), ElementsAre(stop("reduce.cl", "id", 0)));
}

} // namespace
} // namespace offload::test
