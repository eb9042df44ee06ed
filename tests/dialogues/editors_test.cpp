// What an editor says to gdb, over MI and DAP.
#include "tests/support/terminal.h"
#include "tests/support/workspace.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <regex>

namespace offload::test {
namespace {

using Json = nlohmann::json;

class Editors : public Workspace {
protected:
    /// Standard error goes to a file, because it is not part of either protocol.
    [[nodiscard]] Command speaking(const std::string& protocol) const {
        write("editor", "stty raw -echo\nprintf raw\nexec \"$@\" 2> errors\n");
        return command({"sh", "editor", built("gdb-offload"), "--gdb", gdb_under_test(), "-q",
                        "-nx", "--interpreter=" + protocol});
    }
};

TEST_F(Editors, AnMiDialogue) {
    Terminal terminal(speaking("mi2"));
    terminal.await("raw");
    std::string all = terminal.await("(gdb)");
    const auto ask = [&](const std::string& line, const std::string& until = "^done") {
        terminal.type(line + "\n");
        std::string answer = terminal.await(until);
        answer += terminal.await("(gdb)");
        all += answer;
        return answer;
    };
    ask("-file-exec-and-symbols " + built("reduce").string());
    ask("-exec-arguments gpu > output");
    ask(fmt::format("-break-insert -f -c \"id == 5\" {}", path(at("reduce.cl", "keep")).string()));
    EXPECT_THAT(ask("-exec-run", "*stopped"), HasSubstr("func=\"reduce\""));
    EXPECT_THAT(ask("-stack-list-variables --all-values"),
                HasSubstr("{name=\"mine\",value=\"315\"}"));
    EXPECT_THAT(ask("-stack-list-frames"), HasSubstr("func=\"launch\""));
    ask("-exec-next", "*stopped");
    ask("-exec-next", "*stopped");
    EXPECT_THAT(ask("-exec-next", "*stopped"),
                HasSubstr(fmt::format("line=\"{}\"", line_of("reduce.cl", "loop"))));
    EXPECT_THAT(ask("-data-evaluate-expression id"), HasSubstr("value=\"5\""));
    EXPECT_THAT(ask("-exec-continue", "*stopped"), HasSubstr("exited-normally"));
    EXPECT_THAT(read_file(path("output")), HasSubstr("sums: 2584 2784"));
    for (const std::string& line : split(all, "\r\n")) {
        EXPECT_TRUE(std::regex_search(line, std::regex(R"(^([~&@]"|[=*^]\w|\(gdb\)| $))"))) << line;
    }
}

// VS Code names the program first, and sets each entry of `environment` afterwards.
TEST_F(Editors, TheEnvironmentMayBeSetAfterTheProgramIsNamed) {
    write("own.c", "int own(void) { return 0; }\n");
    ASSERT_EQ(execute({"cc", "-shared", "own.c", "-o", "libown.so"}).status, 0);
    ASSERT_EQ(execute({"cc", "-g", "-fopenmp", "-foffload=disable", source("regions.c"), "-o",
                       "app", "-L.", "-Wl,--no-as-needed", "-lown"})
                  .status,
              0);
    Terminal terminal(speaking("mi2"));
    terminal.await("(gdb)");
    for (const std::string& line :
         {"-file-exec-and-symbols " + path("app").string(),
          "set env LD_LIBRARY_PATH " + path().string(), std::string("set env LD_PRELOAD libm.so.6"),
          "-break-insert -f -c \"i == 9\" " + at("regions.c", "scale"), std::string("-exec-run")}) {
        terminal.type(line + "\n");
    }
    EXPECT_THAT(terminal.await("*stopped"), Not(HasSubstr("cannot start")));
    terminal.type("info offload launches\nshow environment LD_PRELOAD\n-gdb-exit\n");
    const std::string said = terminal.await("^exit");
    EXPECT_THAT(said, HasSubstr("main_region_"));
    EXPECT_THAT(said, testing::ContainsRegex("= libm.so.6:/[^:]*/libgdb-offload-agent.so"));
}

TEST_F(Editors, AUsersOwnLayerJoinsOurs) {
    // This layer shows the CPU as a GPU, which the command has to know when it chooses the route.
    environment_["OPENCL_LAYERS"] = built("libgpu_layer.so");
    const Transcript run =
        debug({"set environment OPENCL_LAYERS=" + built("libgpu_layer.so").string(),
               "break " + at("reduce.cl", "keep") + " if id == 5", "run", "print mine",
               "info sharedlibrary layer"},
              {"reduce"});
    EXPECT_THAT(run.values(), ElementsAre("315"));
    EXPECT_THAT(run.text, HasSubstr("libgpu_layer.so"));
}

TEST_F(Editors, ADapDialogue) {
    const std::string version = execute({gdb_under_test(), "--version"}).text;
    if (std::regex_search(split(version, "\n")[0], std::regex(R"( 13\.\d)"))) {
        GTEST_SKIP() << "DAP needs gdb 14; scripts/test runs this again on a newer gdb";
    }
    Terminal terminal(speaking("dap"));
    terminal.await("raw");
    int sequence = 0;
    const auto send = [&](const std::string& name, const Json& arguments) {
        const std::string body = Json{
            {"seq", ++sequence},
            {"type", "request"},
            {"command", name},
            {"arguments", arguments}}.dump();
        terminal.type(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
    };
    const auto receive = [&](const char* key, const std::string& name) {
        for (;;) {
            const std::string header = terminal.await("\r\n\r\n");
            EXPECT_THAT(header, testing::StartsWith("Content-Length: "));
            const Json message = Json::parse(terminal.take(std::stoul(split(header, ": ").at(1))));
            if (message.value(key, "") == name) {
                return message.value("body", Json());
            }
        }
    };
    const auto ask = [&](const std::string& name, const Json& arguments) {
        send(name, arguments);
        return receive("command", name);
    };
    ask("initialize", {{"adapterID", "test"}});
    // `env` replaces the program's whole environment.
    send("launch", {{"program", built("reduce")},
                    {"args", {"gpu"}},
                    {"env", {{"HOME", path()}, {"PATH", "/usr/bin"}}}});
    ask("setBreakpoints",
        {{"source", {{"path", path("reduce.cl")}}},
         {"breakpoints", {{{"line", line_of("reduce.cl", "keep")}, {"condition", "id == 5"}}}}});
    send("configurationDone", Json::object());
    const Json thread = receive("event", "stopped").at("threadId");
    const Json frame = ask("stackTrace", {{"threadId", thread}}).at("stackFrames").at(0);
    EXPECT_EQ(frame.at("line"), line_of("reduce.cl", "keep"));
    EXPECT_EQ(ask("evaluate", {{"expression", "mine"}, {"frameId", frame.at("id")}}).at("result"),
              "315");
    send("stepBack", {{"threadId", thread}});
    EXPECT_EQ(receive("event", "stopped").at("reason"), "step");
    EXPECT_EQ(ask("stackTrace", {{"threadId", thread}}).at("stackFrames").at(0).at("line"),
              line_of("reduce.cl", "keep") - 1);
    ask("setBreakpoints",
        {{"source", {{"path", path("reduce.cl")}}}, {"breakpoints", Json::array()}});
    send("continue", {{"threadId", thread}});
    EXPECT_EQ(receive("event", "exited").at("exitCode"), 0);
}

TEST_F(Editors, EveryCommandHasHelpAndCompletion) {
    Strings commands{"break reduce", "run"};
    for (const char* prefix : {"offload ", "offload catch ", "info offload "}) {
        for (const std::string& name :
             debug({"complete " + std::string(prefix)}, {"reduce"}).lines_starting(prefix)) {
            commands.push_back("help " + name);
        }
    }
    EXPECT_EQ(commands.size(), 2U + 8 + 3 + 6);
    commands.insert(commands.end(),
                    {"complete offload catch api clFini", "complete offload buffer inp",
                     "complete offload catch launch unu", "complete offload break weig"});
    const Transcript run = debug(commands, {"reduce"});
    EXPECT_THAT(run.text, Not(HasSubstr("not documented")));
    for (const char* completed :
         {"api clFinish\n", "buffer inputs\n", "launch unused\n", "break weigh\n"}) {
        EXPECT_THAT(run.text, HasSubstr(completed));
    }
}

} // namespace
} // namespace offload::test
