// The command as a whole: exit status, terminal, signals, and what it leaves behind.
#include "tests/support/terminal.h"
#include "tests/support/workspace.h"

#include <csignal>
#include <thread>

namespace offload::test {
namespace {

namespace fs = std::filesystem;

class Session : public Workspace {
protected:
    [[nodiscard]] Command interactive(const Strings& program) const {
        Strings words{built("gdb-offload"), "--gdb", gdb_under_test(), "-q", "-nx",
                      built(program[0])};
        words.insert(words.end(), program.begin() + 1, program.end());
        return command(words);
    }

    /// The process that names this test's run directory on its command line; 0 if there is none.
    [[nodiscard]] pid_t server() const {
        for (const Path& process : list_directory("/proc")) {
            const std::string words = try_read_file(process / "cmdline").value_or("");
            if (contains(words, "gdb-offload-server") && contains(words, temporary().native())) {
                return std::stoi(process.filename());
            }
        }
        return 0;
    }

    void await_server_end() const {
        for (int tries = 0; tries < 3000 && server() != 0; ++tries) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }
};

TEST_F(Session, TheExitStatusIsGdbs) {
    EXPECT_EQ(debug({"run"}, {"reduce"}).status, 0);
    EXPECT_EQ(debug({"run", "print nonsense"}, {"reduce"}).status, 1);
    EXPECT_EQ(debug({"quit 7"}, {"reduce"}).status, 7);
    EXPECT_EQ(debug({"run"}, {"queues"}, {"-return-child-result"}).status, 2);
    EXPECT_EQ(server(), 0);
}

TEST_F(Session, ScriptsAndCommandsRunInTheOrderGiven) {
    write("script", "print 2\r\nprint 3\r\n");
    const Transcript run =
        offload({"-batch", "-ex", "print 1", "-x", "script", "--eval-command=show args", "--args",
                 built("reduce"), "-q", "a b"});
    EXPECT_THAT(run.values(), ElementsAre("1", "2", "3"));
    EXPECT_THAT(run.text, HasSubstr("is \"-q a\\ b\""));
}

TEST_F(Session, TheCpuPosesHoweverAGpuIsAskedFor) {
    for (const char* way : {"gpu", "list", "context"}) {
        EXPECT_THAT(debug({"run"}, {"devices", way}, {"--device", "cpu"}).text,
                    HasSubstr("found a GPU"));
    }
    EXPECT_THAT(debug({"run"}, {"devices", "cpu"}, {"--device", "cpu"}).text,
                HasSubstr("found a CPU"));
    const Transcript honest = debug({"run"}, {"devices", "list"}, {"--device", "cpu", "--no-pose"});
    EXPECT_THAT(honest.text, HasSubstr("found a CPU"));
    EXPECT_THAT(honest.text, Not(HasSubstr("poses")));
}

TEST_F(Session, AScriptThatExecutesTheProgramIsFollowed) {
    write("launcher", "#!/bin/sh\nexec " + built("reduce").string() + "\n");
    fs::permissions(path("launcher"), fs::perms::owner_all);
    EXPECT_THAT(debug({"break reduce", "run"}, {path("launcher")}).stops(),
                ElementsAre(stop("reduce.cl", "id", 0)));
}

TEST_F(Session, NoQuestionIsAskedAndCtrlCLeavesTheServerAlone) {
    Terminal terminal(interactive({"run_kernel", "-g", "1", "endless", "values.cl"}));
    terminal.await("(gdb) ");
    EXPECT_THAT(terminal.ask("tbreak endless"), Not(HasSubstr("y or")));
    EXPECT_THAT(terminal.ask("run"), HasSubstr("[kernel endless, work-item (0,0,0)"));
    const pid_t before = server();
    terminal.type("continue\n");
    terminal.await("spinning");
    terminal.type("\x03");
    EXPECT_THAT(terminal.await("(gdb) "), HasSubstr("[kernel endless, work-item (0,0,0)"));
    terminal.type("\x03");
    terminal.await("(gdb) ");
    terminal.ask("set var out[0] = 1");
    EXPECT_THAT(terminal.ask("continue"), HasSubstr("out: 1 77"));
    EXPECT_NE(before, 0);
    EXPECT_EQ(server(), before);
}

TEST_F(Session, TheSocketAndCacheArePrivateAndGoWithAKilledGdb) {
    start_without_cache();
    Terminal terminal(interactive({"reduce"}));
    terminal.await("(gdb) ");
    const Path run_directory = list_directory(temporary()).at(0);
    for (const Path& owned : {run_directory, run_directory / "socket", cache()}) {
        EXPECT_EQ(fs::status(owned).permissions(), fs::perms::owner_all) << owned;
    }
    kill(terminal.pid(), SIGKILL);
    await_server_end();
    EXPECT_EQ(server(), 0);
    EXPECT_THAT(list_directory(temporary()), IsEmpty());
}

TEST_F(Session, TheProgramCarriesOnIfTheServerDies) {
    Terminal terminal(interactive({"reduce"}));
    terminal.await("(gdb) ");
    terminal.ask("break reduce");
    const pid_t victim = server();
    ASSERT_NE(victim, 0);
    kill(victim, SIGKILL);
    await_server_end();
    const std::string run = terminal.ask("run");
    EXPECT_THAT(run, HasSubstr("server is gone"));
    EXPECT_THAT(run, HasSubstr("sums: 2584 2784"));
}

} // namespace
} // namespace offload::test
