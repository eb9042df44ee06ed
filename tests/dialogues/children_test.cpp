// The processes of a job that escape the agent, and those that have no need of it.
#include "tests/support/checker.h"

#include <csignal>

namespace offload::test {
namespace {

class Children : public Checker {
protected:
    /// Checks a shell script that has the test programs on its PATH.
    [[nodiscard]] Transcript job(const std::string& script, const Strings& options = {}) {
        write("job.sh", "PATH=" + shell_quote(built("phases").parent_path()) + ":$PATH\n" + script);
        return check({"/bin/sh", "job.sh"}, options);
    }
};

TEST_F(Children, OneWithoutTheEnvironmentMakesTheRunIncomplete) {
    const std::string lister = built("devices");
    for (const char* way : {"execle", "fexecve", "posix_spawn", "execvp", "system", "popen"}) {
        const bool by_shell = contains("system popen", way);
        const Transcript run = check({"launcher", way, lister + (by_shell ? " cpu" : ""), "cpu"});
        EXPECT_THAT(run.text, HasSubstr("devices was not analysed, because it was started without "
                                        "gdb-offload's environment variables"))
            << way;
    }
    const Transcript run =
        job("phases fill; env -u OPENCL_LAYERS devices cpu; env -i `which regions`");
    EXPECT_THAT(run.text, HasSubstr("1 launch was checked"));
    EXPECT_THAT(run.text, HasSubstr("devices was not analysed"));
    EXPECT_THAT(run.text, HasSubstr("regions was not analysed"));
    EXPECT_EQ(run.status, 16);
    EXPECT_EQ(offload({"report"}).status, 16);
}

TEST_F(Children, AStaticLaunchersChildIsSeenFromOutside) {
    EXPECT_THAT(check({"static_launcher", "posix_spawn", built("reduce")}).text,
                HasSubstr("reduce was not analysed"));
}

TEST_F(Children, OneThatDoesNotOffloadSeesItsOwnEnvironmentAndPasses) {
    const Transcript run = job("phases fill\n"
                               "env -i env\n"
                               "env -i A=1 LD_PRELOAD= env | tr '\\n' ' '\n"
                               "launcher system \"echo '<'\\$0 \\$KEPT \\$LD_PRELOAD'>'\"\n"
                               "env -i `which devices` cpu >/dev/null\n"
                               "(sleep 0.2; touch ended) &",
                               {"--executable-of-interest", "phases"});
    EXPECT_THAT(run.text, HasSubstr("done\nA=1 LD_PRELOAD= <sh 1 >\n"));
    EXPECT_TRUE(file_exists(path("ended")));
    EXPECT_EQ(run.status, 0);
}

TEST_F(Children, OneThatOutlivesTheProgramIsChecked) {
    const Transcript run = job("setsid sh -c 'sleep 0.2; phases fill overrun' &");
    EXPECT_THAT(run.text, HasSubstr("P1 out-of-bounds"));
    EXPECT_EQ(run.status, 8);
}

TEST_F(Children, OneThatNeverEndsMattersOnlyIfItOffloads) {
    const auto leaving = [&](const std::string& daemon, const std::string& more) {
        Transcript run = job(daemon + " >/dev/null 2>&1 & echo $! >pid; phases fill; " + more);
        kill(static_cast<pid_t>(parse_number(trim(read_file(path("pid")))).value()), SIGKILL);
        return run;
    };
    const Transcript idle = leaving("sleep 100", "");
    EXPECT_THAT(idle.text, HasSubstr("left sleep running, with no sign of offloading"));
    EXPECT_EQ(idle.status, 0);

    // Ctrl-C cuts the longer wait short, once the script has gone.
    const Transcript busy =
        leaving("phases await never",
                "(while kill -0 $$; do sleep 0.1; done; kill -INT $PPID) 2>/dev/null &");
    EXPECT_THAT(busy.text, HasSubstr("running, which may offload"));
    EXPECT_EQ(busy.status, 16);
}

} // namespace
} // namespace offload::test
