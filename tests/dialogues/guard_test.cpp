// Breakpoints across unloading and loading, in a plain gdb that has sourced the plugin.
#include "tests/support/workspace.h"

namespace offload::test {
namespace {

class PlainGdb : public Workspace {
protected:
    [[nodiscard]] Transcript plain(Strings commands, const Strings& program) const {
        commands.insert(commands.begin(),
                        {"source " OFFLOAD_BUILD_DIR "/lib/gdb-offload/gdb-offload.py",
                         "set breakpoint pending on"});
        Strings words = batch_options(commands);
        words.insert(words.begin(), gdb_under_test());
        words.insert(words.end(), {"--args", built(program[0])});
        words.insert(words.end(), program.begin() + 1, program.end());
        return execute(words);
    }
};

using Scenario = std::tuple<std::string, std::string>;

class Guard : public PlainGdb, public testing::WithParamInterface<Scenario> {
protected:
    /// Runs the commands once the module is loaded for the first time, then continues to the end.
    [[nodiscard]] Transcript reload(Strings commands) const {
        commands.insert(commands.begin(), {"tbreak loaded", "run"});
        commands.insert(commands.end(), 8, "continue");
        Transcript run = plain(commands, {"reload", std::get<0>(GetParam()),
                                          std::get<1>(GetParam()), built("libmodule.so")});
        EXPECT_THAT(run.text, HasSubstr("round 3 gave 6\n"));
        EXPECT_THAT(run.text, HasSubstr("\ndone\n"));
        return run;
    }

    [[nodiscard]] static Strings rounds_stopped_in(const Transcript& run) {
        Strings rounds;
        bool stopped = false;
        for (const std::string& line : split(run.text, "\n")) {
            stopped |= (contains(line, "reakpoint") && contains(line, " work (")) ||
                       line.starts_with("New value") || line == "printed";
            if (line.starts_with("round ") && std::exchange(stopped, false)) {
                rounds.push_back(split(line)[1]);
            }
        }
        return rounds;
    }

    const std::string line_ = at("module.c", "total");
};

TEST_P(Guard, EveryKindKeepsStopping) {
    for (const std::string& kind :
         Strings{"break " + line_, "break work", "hbreak " + line_,
                 "eval \"break *%p\", (char*)work + 4", "break *work+4",
                 "dprintf " + line_ + ",\"printed\\n\"", "watch total", "watch -l total"}) {
        EXPECT_THAT(rounds_stopped_in(reload({kind})), ElementsAre("1", "2", "3")) << kind;
    }
}

TEST_P(Guard, ConditionsIgnoreCountsAndCommandsSurvive) {
    EXPECT_THAT(rounds_stopped_in(reload({"break " + line_ + " if round != 2"})),
                ElementsAre("1", "3"));
    EXPECT_THAT(rounds_stopped_in(reload({"tbreak " + line_ + " if round > 1"})), ElementsAre("2"));
    EXPECT_THAT(rounds_stopped_in(reload({"break *work+4 if $edi != 2"})), ElementsAre("1", "3"));
    EXPECT_THAT(rounds_stopped_in(reload({"watch total if total == 6"})), ElementsAre("3"));
    write("script", "commands\nprint $edi\nend\nignore 2 1\n");
    for (const char* kind : {"break *work+4", "break work"}) {
        EXPECT_THAT(reload({kind, "source script"}).values(), ElementsAre("2", "3")) << kind;
    }
}

TEST_P(Guard, WhatTheUserDisabledStaysDisabled) {
    for (const std::string& kind : Strings{"break " + line_, "break *work+4", "watch total"}) {
        EXPECT_THAT(rounds_stopped_in(reload({kind, "disable 2"})), IsEmpty()) << kind;
    }
    // A breakpoint that is disabled while its code is unloaded stays disabled too.
    const Transcript run =
        reload({"break " + line_, "tbreak unloaded", "continue", "continue", "disable 2"});
    EXPECT_THAT(rounds_stopped_in(run), ElementsAre("1"));
}

TEST_P(Guard, ABreakpointSeenWhileItsCodeIsAwayComesBack) {
    const Transcript run = reload({"break " + line_, "tbreak unloaded", "continue", "continue",
                                   "python print('enabled', gdb.breakpoints()[0].enabled)"});
    EXPECT_THAT(run.text, HasSubstr("enabled True"));
    EXPECT_THAT(rounds_stopped_in(run), ElementsAre("1", "2", "3"));
}

TEST_P(Guard, ABreakpointInTwoObjectsKeepsBoth) {
    const Transcript run = reload({"break shared_name"});
    EXPECT_EQ(run.count("module.c:" + std::to_string(line_of("module.c", "shared")) + "\n"), 3U);
    EXPECT_EQ(run.count("reload.c:" + std::to_string(line_of("reload.c", "shared")) + "\n"), 3U);
}

INSTANTIATE_TEST_SUITE_P(Reload, Guard,
                         testing::Combine(testing::Values("dlopen", "jit"),
                                          testing::Values("same", "moved", "recycled")),
                         [](const auto& info) {
                             return std::get<0>(info.param) + "_" + std::get<1>(info.param);
                         });

TEST_F(PlainGdb, IntelsCpuRuntimeStopsInSixOfSixLaunches) {
    REQUIRE_SYCL();
    use_intel_runtime();
    write("k.cl", "#line 1 \"" + path("k.cl").string() +
                      "\"\n__kernel void k(__global int* out) {\n    out[0] = 7;\n}\n");
    Strings commands{"break k.cl:2", "run"};
    commands.insert(commands.end(), 6, "continue");
    const Transcript run = plain(
        commands, {"run_kernel", "-r", "6", "-g", "1", "-o", "-g -cl-opt-disable", "k", "k.cl"});
    EXPECT_EQ(run.count("Breakpoint 1, "), 6U);
    EXPECT_EQ(run.count("out: 7 0 0 0"), 6U);
}

TEST_F(PlainGdb, PreflightSeesTheProgramAndItsEnvironment) {
    const Transcript run =
        plain({"set environment ZET_ENABLE_PROGRAM_DEBUGGING=2", "preflight"}, {"reduce"});
    EXPECT_THAT(run.text, HasSubstr("the program uses OpenCL"));
    EXPECT_THAT(run.lines_starting("fail  ze-debug-env"),
                ElementsAre(HasSubstr("ZET_ENABLE_PROGRAM_DEBUGGING=2")));
    EXPECT_THAT(run.text, HasSubstr("Route: "));
}

class LevelZero : public PlainGdb {
protected:
    LevelZero() {
        environment_["ZE_ENABLE_ALT_DRIVERS"] = built("libze_intel_gpu.so.1");
        environment_["ZET_ENABLE_PROGRAM_DEBUGGING"] = "1";
    }
};

TEST_F(LevelZero, TheUnloadedDriverWarningIsExplainedAndTheBreakpointStops) {
    environment_["TEST_ZE_DRIVER"] = "switch-off";
    const Transcript run = plain({"source " OFFLOAD_SOURCE_DIR "/tests/standins/hidden_hook.py",
                                  "break " + at("level_zero.c", "backend"), "run", "continue"},
                                 {"level_zero"});
    EXPECT_THAT(run.text, HasSubstr("none of yours is disabled"));
    EXPECT_THAT(run.text,
                HasSubstr("Level Zero failed to initialise (zeInit returned 0x70020000)"));
    EXPECT_THAT(run.text, HasSubstr("--stop-on host"));
    EXPECT_THAT(run.text, HasSubstr("Breakpoint 1, main"));
    EXPECT_THAT(run.text, HasSubstr("using the fallback"));
}

TEST_F(LevelZero, AWorkingDriverDrawsNoWord) {
    const Transcript run = plain({"run"}, {"level_zero"});
    EXPECT_THAT(run.text, HasSubstr("using Level Zero"));
    EXPECT_THAT(run.lines_starting("gdb-offload"), IsEmpty());
    EXPECT_THAT(run.text, Not(HasSubstr("Temporarily")));
}

} // namespace
} // namespace offload::test
