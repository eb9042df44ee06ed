// With no breakpoint and no option, a crash or a hang is traced to its line and work-item.
#include "tests/support/terminal.h"
#include "tests/support/workspace.h"

#include <thread>

namespace offload::test::crashes_test {
namespace {

const std::string file = "crashes.cl";

class Crashes : public Workspace {
protected:
    Crashes() { reads_system_debug_info_ = true; }

    [[nodiscard]] Transcript run(const std::string& kernel, const Strings& options = {}) const {
        return debug({"run"}, {"run_kernel", "-g", "128", "-l", "16", kernel, file}, options);
    }

    void expect_wild_store_explained() const {
        const Transcript crash = run("wild");
        EXPECT_THAT(crash.text, HasSubstr("SIGSEGV"));
        for (const std::string& part :
             Strings{"to stop there: gdb-offload --finding P1 ", at(file, "wild"),
                     "work-item (77,0,0)", "out[" + std::to_string(int64_t{77} << 36) + "]"}) {
            EXPECT_THAT(crash.text, HasSubstr(part));
        }
    }
};

TEST_F(Crashes, InPoclsCode) {
    expect_wild_store_explained();
}

TEST_F(Crashes, TheOfferedCommandStopsAtTheCauseAndNotAtAnEarlierFinding) {
    const Transcript crash = run("careless");
    EXPECT_THAT(crash.text, HasSubstr("P1 out-of-bounds: " + at(file, "past")));
    const std::string offer = "to stop there: gdb-offload ";
    ASSERT_THAT(crash.text, HasSubstr("P2 is the likeliest cause; " + offer));
    Strings words = split(split(crash.text.substr(crash.text.find(offer) + offer.size()), "\n")[0]);
    words.insert(words.end(), {"--gdb", gdb_under_test(), "-nx", "--batch"});
    EXPECT_THAT(offload(words).stops(), ElementsAre(stop(file, "far", 77)));
}

TEST_F(Crashes, InIntelsCode) {
    REQUIRE_SYCL();
    use_intel_runtime();
    expect_wild_store_explained();
}

TEST_F(Crashes, TheRerunGetsPastKernelsThatItHasNoCopyOf) {
    const Transcript crash = debug({"run"}, {"run_kernel", "-g", "128", "-l", "16", "-b", "first",
                                             "wild", file, "vendor_only.cl"});
    EXPECT_THAT(crash.text, HasSubstr("kernel first is missing"));
    EXPECT_THAT(crash.text, HasSubstr("work-item (77,0,0)"));
}

TEST_F(Crashes, TheRerunCanBeTurnedOff) {
    const Transcript crash = run("wild", {"--no-rerun"});
    EXPECT_THAT(crash.text, HasSubstr("gdb-offload --check"));
    EXPECT_THAT(crash.text, Not(HasSubstr("work-item (77")));
}

TEST_F(Crashes, APrivateStackThatOverflows) {
    const Transcript crash = run("hoard");
    EXPECT_THAT(crash.text, HasSubstr("overflows the stack"));
    EXPECT_THAT(crash.text, Not(HasSubstr("--finding")));
    EXPECT_THAT(crash.text, HasSubstr(at(file, "hoard")));
    EXPECT_THAT(crash.text, HasSubstr("work-item (0,0,0)"));
}

TEST_F(Crashes, AFailedAssert) {
    REQUIRE_SYCL();
    use_intel_runtime();
    const Transcript crash = debug({"run"}, {"features", "assert"});
    EXPECT_THAT(crash.text, HasSubstr(at("features.cpp", "assert")));
    EXPECT_THAT(crash.text, HasSubstr("work-item (37,0,0)"));
}

TEST_F(Crashes, CtrlCInTheVendorsEndlessKernel) {
    Terminal terminal(command({built("gdb-offload"), "--gdb", gdb_under_test(), "-q", "-nx",
                               built("run_kernel"), "-g", "64", "-l", "8", "endless", file}));
    terminal.await("(gdb) ");
    terminal.ask("tbreak clFinish");
    terminal.ask("run");
    terminal.type("continue\n");
    // A launch has to have lasted a second to be taken for a hang.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    terminal.type("\x03");
    const std::string said = terminal.await("has not ended");
    EXPECT_THAT(said, HasSubstr("work-item (21,0,0) of kernel endless at "));
    EXPECT_THAT(said, HasSubstr(file + ":"));
}

} // namespace
} // namespace offload::test::crashes_test
