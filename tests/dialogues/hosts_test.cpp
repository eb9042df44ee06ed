// Hosts that are not a C program linked to OpenCL.
#include "tests/support/checker.h"

namespace offload::test {
namespace {

class Hosts : public Checker {
protected:
    void compile_square() const {
        ASSERT_EQ(execute({"mcs", "-out:Square.exe", source("Square.cs")}).status, 0);
    }

    void write_launcher(const std::string& lines) const {
        write("launcher", "#!/bin/sh\n" + lines);
        std::filesystem::permissions(path("launcher"), std::filesystem::perms::owner_all);
    }

    static void expect_stop_in_reduce(const Transcript& run) {
        EXPECT_THAT(run.stops(), ElementsAre(stop("reduce.cl", "keep", 5)));
        EXPECT_THAT(run.values(), ElementsAre("315"));
        EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
    }

    const Strings visit_reduce_{"offload break " + at("reduce.cl", "keep") + " item 5", "run",
                                "print mine", "continue"};
    const Path python_ = "/usr/bin/python3";
    const Path mono_ = "/usr/bin/mono";
};

TEST_F(Hosts, PythonWithItsCacheColdAndWarm) {
    environment_["XDG_CACHE_HOME"] = path("caches");
    for (int round = 0; round < 2; ++round) {
        const Transcript run = debug({"offload break " + at("literal.py", "double") + " item 6",
                                      "run", "print data[i]", "continue"},
                                     {python_, source("literal.py")});
        EXPECT_THAT(run.stops(), ElementsAre(stop("literal.py", "double", 6)));
        EXPECT_THAT(run.text, HasSubstr("data[i] *= 2;"));
        EXPECT_THAT(run.values(), ElementsAre("6"));
        EXPECT_THAT(run.text, HasSubstr("result 28"));
        EXPECT_THAT(execute({python_, source("literal.py")}).text, HasSubstr("result 28"));
    }
}

TEST_F(Hosts, AKernelThatPyOpenclGeneratesIsSteppedInto) {
    const Transcript run = debug({"offload catch launch axpbyz", "run", "step", "print y__base[7]"},
                                 {python_, source("literal.py")});
    EXPECT_THAT(run.text, HasSubstr("[kernel axpbyz, work-item (0,0,0)"));
    EXPECT_THAT(run.values(), ElementsAre("14"));
}

TEST_F(Hosts, PythonIsChecked) {
    EXPECT_THAT(report_on({python_, source("literal.py")}).findings, IsEmpty());
    const Report report = report_on({python_, source("literal.py"), "9"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].kind, "out-of-bounds");
    EXPECT_EQ(report.findings[0].places.at(0), at("literal.py", "double"));
}

TEST_F(Hosts, MonosSignalsDoNotStopGdb) {
    compile_square();
    std::filesystem::copy(source("Square.cs"), path());
    const Transcript run = debug({"offload catch launch", "run", "step",
                                  "offload break " + at("Square.cs", "square") + " item 3",
                                  "continue", "print i", "continue"},
                                 {mono_, "Square.exe", "8"});
    EXPECT_THAT(run.stops(),
                ElementsAre(testing::EndsWith("(0,0,0)"), stop("Square.cs", "square", 3)));
    EXPECT_THAT(run.values(), ElementsAre("3"));
    EXPECT_THAT(run.text, HasSubstr("caught null\ncaught zero"));
    EXPECT_THAT(run.text, HasSubstr("result 49"));
    EXPECT_THAT(run.text, Not(HasSubstr("received signal")));
}

// On a busy machine, any program's signals come faster than the plugin can look at new libraries.
TEST_F(Hosts, FrequentSignalsDoNotHoldUpTheLoadingOfLibraries) {
    compile_square();
    EXPECT_THAT(debug({"run"}, {mono_, "Square.exe", "8", "3"}).text, HasSubstr("result 49"));
}

TEST_F(Hosts, CSharpIsChecked) {
    compile_square();
    EXPECT_EQ(report_on({mono_, "Square.exe", "8"}).status, 0);
    const Report report = report_on({mono_, "Square.exe", "9"});
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(report.findings[0].kind, "out-of-bounds");
}

TEST_F(Hosts, AProgramThatLoadsOpenclLate) {
    const Strings program{"late_loader", built("liblate_reduce.so")};
    expect_stop_in_reduce(debug(visit_reduce_, program));
    EXPECT_THAT(debug({"break " + at("reduce.c", "enqueue"), "run", "step"}, program).stops(),
                ElementsAre(stop("reduce.cl", "id", 0)));
    EXPECT_EQ(report_on(program).checked, 1U);
}

TEST_F(Hosts, AScriptsChildIsDebugged) {
    write_launcher("ls > /dev/null\n" + built("reduce").string() + "\necho tidied up\n");
    const Transcript run = debug(visit_reduce_, {path("launcher")});
    expect_stop_in_reduce(run);
    EXPECT_THAT(run.text, HasSubstr("tidied up"));
    EXPECT_EQ(debug({visit_reduce_[0], "run", "run"}, {path("launcher")}).stops().size(), 2U);
    EXPECT_EQ(report_on({path("launcher")}).checked, 1U);
}

TEST_F(Hosts, OneOfAScriptsChildrenIsChosen) {
    write_launcher(built("task").string() + "\n" + built("reduce").string() + "\n");
    expect_stop_in_reduce(
        debug(visit_reduce_, {path("launcher")}, {"--executable-of-interest", "reduce"}));
    EXPECT_THAT(
        debug(visit_reduce_, {path("launcher")}, {"--executable-of-interest", "other"}).text,
        HasSubstr("which used OpenCL or Level Zero: reduce, task."));
}

} // namespace
} // namespace offload::test
