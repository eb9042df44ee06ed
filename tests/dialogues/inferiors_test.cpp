// More than one inferior, as when gdb-oneapi shows a GPU beside the host's process.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

Strings operator+(Strings first, const Strings& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

class Inferiors : public Workspace {
protected:
    /// Commands that start bystander.c as inferior 2, and leave it stopped with `total` at 30.
    [[nodiscard]] Strings start_bystander(const std::string& linking) const {
        EXPECT_EQ(execute({"cc", "-g", linking, source("bystander.c"), "-o", "bystander"}).status,
                  0);
        return {"add-inferior -exec bystander", "inferior 2",
                "break " + at("bystander.c", "add") + " if i == 5", "run", "print total"};
    }

    static void expect_both_ended(const Transcript& run) {
        EXPECT_THAT(run.text, HasSubstr("bystander's total 140"));
        EXPECT_THAT(run.text, HasSubstr("sums: 2584 2784"));
        for (const char* complaint : {"Cannot insert", "Cannot access", "never stopped"}) {
            EXPECT_THAT(run.text, Not(HasSubstr(complaint)));
        }
    }

    const std::string break_in_kernel_ = "break " + at("reduce.cl", "keep") + " if id == 5";
};

TEST_F(Inferiors, AnotherRunsAndEndsWhileAKernelIsStopped) {
    const Transcript run = debug(Strings{break_in_kernel_, "run"} + start_bystander("-static") +
                                     Strings{"step", "continue", "inferior 1", "print mine",
                                             "offload break " + at("reduce.cl", "keep") + " item 9",
                                             "continue", "print id", "continue"},
                                 {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("30", "315", "9"));
    EXPECT_THAT(run.stops(),
                ElementsAre(stop("reduce.cl", "keep", 5), stop("reduce.cl", "keep", 9)));
    expect_both_ended(run);
}

TEST_F(Inferiors, AKernelIsBuiltAndStopsWhileAnotherIsAlive) {
    const Transcript run = debug(
        Strings{break_in_kernel_, "tbreak open_device", "run"} + start_bystander("-static") +
            Strings{"inferior 1", "continue", "print mine", "continue", "inferior 2", "continue"},
        {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("30", "315"));
    expect_both_ended(run);
}

TEST_F(Inferiors, AnotherMayStartFirstAndGetsItsLibrariesSymbols) {
    const Transcript run =
        debug(Strings{break_in_kernel_} + start_bystander("-pie") +
                  Strings{"print $_inferior == 2 && &fflush != 0", "inferior 1", "run",
                          "print mine", "inferior 2", "continue", "inferior 1", "continue"},
              {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("30", "1", "315"));
    expect_both_ended(run);
}

TEST_F(Inferiors, ResumingFromAnotherTellsTheAgentOfANewBreakpoint) {
    const Transcript run =
        debug(Strings{"tbreak launch", "run"} + start_bystander("-static") +
                  Strings{"inferior 1", break_in_kernel_, "inferior 2", "set schedule-multiple on",
                          "set var waits = 1", "continue", "print mine"},
              {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("30", "315"));
}

TEST_F(Inferiors, ASecondProgramWithKernelsIsToldThatTheyWillNotStop) {
    const Transcript run = debug({break_in_kernel_, "run", "clone-inferior", "inferior 2", "run",
                                  "inferior 1", "print mine", "continue"},
                                 {"reduce"});
    EXPECT_THAT(run.text, HasSubstr("kernels in inferior 2 will not stop"));
    EXPECT_THAT(run.values(), ElementsAre("315"));
    EXPECT_EQ(run.count("sums: 2584 2784"), 2U);
}

} // namespace
} // namespace offload::test
