// Killed processes, full disks, damaged caches, many runs at once, and input that is too large or
// oddly saved.
#include "tests/support/checker.h"

#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>
#include <list>
#include <sys/wait.h>
#include <thread>

namespace offload::test {
namespace {

namespace fs = std::filesystem;

constexpr int failed = 4;
constexpr int findings = 8;
constexpr int incomplete = 16;
constexpr const char* first_finding = "P1 out-of-bounds: phases.cl:";

template <typename Condition> bool eventually(const Condition& holds) {
    for (int tries = 0; tries < 12'000 && !holds(); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return holds();
}

/// A command in the background. It has no terminal, because a hang-up would end the processes that
/// it leaves behind, and hide that fault.
class Background {
public:
    Background(const Command& command, Path log) : log_(std::move(log)) {
        const Descriptor file(
            open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
        pid_ = spawn(command, -1, file.get(), file.get(), SIGKILL);
    }

    [[nodiscard]] pid_t pid() const { return pid_; }
    void await(const std::string& text) const {
        EXPECT_TRUE(eventually([&] { return contains(read_file(log_), text); }))
            << text << " is not in:\n"
            << read_file(log_);
    }
    [[nodiscard]] Transcript finish() const {
        int status = 0;
        waitpid(pid_, &status, 0);
        return {read_file(log_), WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status)};
    }

private:
    Path log_;
    pid_t pid_ = 0;
};

class Faults : public Checker {
protected:
    Faults() {
        start_without_cache();
        environment_["PATH"] = join({path("bin"), built("gdb-offload").parent_path(),
                                     built("phases").parent_path(), *environment_value("PATH")},
                                    ":");
    }

    void TearDown() override {
        eventually([&] { return processes().empty(); });
        for (const auto& [name, process] : processes()) {
            ADD_FAILURE() << name << " was left behind";
            kill(process, SIGKILL);
        }
        EXPECT_THAT(list_directory(temporary()), IsEmpty());
    }

    /// The processes that this test has started, by name. Their environment names the test's cache.
    [[nodiscard]] std::multimap<std::string, pid_t> processes() const {
        std::multimap<std::string, pid_t> found;
        for (const Path& process : list_directory("/proc")) {
            std::error_code gone;
            if (contains(try_read_file(process / "environ").value_or(""), cache().native())) {
                found.emplace(fs::read_symlink(process / "exe", gone).filename(),
                              std::stoi(process.filename()));
            }
        }
        return found;
    }

    void end(const std::string& name, int signal = SIGKILL) const {
        ASSERT_TRUE(eventually([&] { return processes().contains(name); })) << name;
        kill(processes().find(name)->second, signal);
        ASSERT_TRUE(eventually([&] { return !processes().contains(name); })) << name;
    }

    static Strings checking(const std::string& script) {
        return {built("gdb-offload"), "check", "--", "sh", "-c", script};
    }
    [[nodiscard]] Background start(const Strings& words, const std::string& log = "log") const {
        return {command(words), path(log)};
    }

    /// Makes clang hang once the file `stall` exists, so that our compiler waits forever.
    void stall_compiler() const {
        write("bin/clang-19",
              fmt::format("#!/bin/sh\n[ -e stall ] && exec sleep 1000\nexec {} \"$@\"\n",
                          shell_quote(*find_program("clang-19"))));
        fs::permissions(path("bin/clang-19"), fs::perms::owner_all);
    }
    void await_stall() const {
        ASSERT_TRUE(eventually([&] { return processes().contains("sleep"); }));
    }
    /// A script that causes a finding, and then builds a second program while clang hangs.
    static constexpr const char* two_programs =
        "phases overrun; touch stall; run_kernel ids builtins.cl";

    void expect_finding(const Transcript& run, int status, const std::string& message) const {
        EXPECT_THAT(run.text, HasSubstr(first_finding));
        EXPECT_THAT(run.text, HasSubstr(message));
        EXPECT_EQ(run.status, status) << run.text;
    }
    [[nodiscard]] Transcript report() const { return execute({"gdb-offload", "report"}); }
};

TEST_F(Faults, AKilledCompilerCostsOnlyItsProgram) {
    stall_compiler();
    const Background run = start(checking(two_programs));
    await_stall();
    end("gdb-offload-compiler");
    const Transcript result = run.finish();
    expect_finding(result, findings + incomplete,
                   "because gdb-offload's compiler was killed by SIGKILL.");
    EXPECT_THAT(result.text, HasSubstr("out: "));
}

TEST_F(Faults, AServerThatIsKilledWhileItCompilesIsInTheReport) {
    stall_compiler();
    const Background run = start(checking(two_programs));
    await_stall();
    end("gdb-offload-server");
    expect_finding(run.finish(), findings + incomplete, "server is gone");
    expect_finding(report(), findings + incomplete, "server was killed by SIGKILL");
}

TEST_F(Faults, AProcessThatStartsAfterTheServersEndIsNotPassedUnchecked) {
    const Background run = start(checking("phases fill await go; phases overrun"));
    run.await("awaiting go");
    end("gdb-offload-server", SIGTERM);
    write("go", "");
    const Transcript result = run.finish();
    EXPECT_THAT(result.text, HasSubstr("1 launch was checked, 1 skipped"));
    EXPECT_THAT(result.text, HasSubstr("server was killed by SIGTERM"));
    EXPECT_EQ(result.status, incomplete);
}

TEST_F(Faults, AKilledCheckEndsAllThatItStartedAndSaysWhereItsResultsAre) {
    stall_compiler();
    const Background run = start(checking(two_programs));
    await_stall();
    kill(run.pid(), SIGKILL);
    EXPECT_EQ(run.finish().status, -SIGKILL);
    run.await("gdb-offload report --result-dir " + path("gdb-offload-results/run-001").string());
    expect_finding(report(), findings + incomplete, "the run was cut short");
}

TEST_F(Faults, AKilledLauncherTakesItsChildrenAlongButNoDaemon) {
    const Background run = start(checking("setsid sleep 1000 & phases overrun await never; true"));
    run.await("awaiting never");
    end(fs::canonical("/bin/sh").filename());
    const Transcript result = run.finish();
    expect_finding(result, findings + failed, "The program was killed by SIGKILL.");
    EXPECT_THAT(result.text, HasSubstr("ended 1 process that the program left"));
    ASSERT_TRUE(processes().contains("sleep"));
    end("sleep");
}

TEST_F(Faults, AKilledGdbLeavesNotEvenTheProgramsChildren) {
    const Background run = start({built("gdb-offload"), "-nx", "-batch", "-ex", "run", "/bin/sh",
                                  "-c", "sleep 1000 & wait"});
    await_stall();
    kill(run.pid(), SIGKILL);
    EXPECT_EQ(run.finish().status, -SIGKILL);
    run.await("that the run left.");
}

TEST_F(Faults, RemovingTheRunsDirectoryMakesItIncomplete) {
    const Transcript run = execute(checking("phases overrun; rm -r $GDB_OFFLOAD_RUN; phases fill"));
    expect_finding(run, findings + incomplete,
                   "processes that started after that were not analysed");
}

TEST_F(Faults, WithoutAResultDirectoryFindingsGoToStandardError) {
    const Transcript run = execute(checking("rm -r gdb-offload-results; phases overrun"));
    expect_finding(run, incomplete, "this finding cannot be stored");
}

TEST_F(Faults, AReportThatCannotBeWrittenIsShownAsText) {
    expect_finding(check({"phases", "overrun"}, {"--format", "json", "--output", "/dev/full"}), 2,
                   "the report cannot be written: No space left on device");
    EXPECT_EQ(report().status, findings);
}

TEST_F(Faults, AFullStandardErrorCostsNoResult) {
    const Transcript run =
        execute({"sh", "-c", "gdb-offload check --output out -- phases overrun 2>/dev/full"});
    EXPECT_EQ(run.status, findings);
    EXPECT_THAT(read_file(path("out")), HasSubstr(first_finding));
}

TEST_F(Faults, AFileSizeLimitIsAMessageAndNoSignal) {
    const Transcript run =
        execute({"sh", "-c", "ulimit -f 0; exec gdb-offload check -- /bin/true"});
    EXPECT_THAT(run.text, HasSubstr("File too large"));
    EXPECT_EQ(run.status, 1);
}

/// Scripts see a small disk at `small`, and `fill` uses it up.
class FaultsOnASmallDisk : public Faults {
protected:
    void SetUp() override {
        fs::create_directory(path("small"));
        write("bin/fill", "#!/bin/sh\ncat /dev/zero > small/filler 2> /dev/null\nexit 0\n");
        fs::permissions(path("bin/fill"), fs::perms::owner_all);
        if (const Transcript trial = on_disk("true"); trial.status != 0) {
            GTEST_SKIP() << "this user cannot mount a tmpfs: " << trial.text;
        }
    }

    [[nodiscard]] Transcript on_disk(const std::string& script) const {
        return execute({"unshare", "--map-root-user", "--mount", "sh", "-c",
                        "mount -t tmpfs -o size=2m none small || exit\n" + script});
    }
};

TEST_F(FaultsOnASmallDisk, AFullCacheIsDoneWithout) {
    const Transcript run = on_disk("fill; GDB_OFFLOAD_CACHE=small/cache gdb-offload check -- "
                                   "sh -c 'phases overrun; phases fill'");
    expect_finding(run, findings, "No space left on device");
    EXPECT_EQ(run.count("compiled kernels are not kept"), 1U);
}

TEST_F(FaultsOnASmallDisk, AFullDiskAtTheStartCostsNoRun) {
    for (const char* words :
         {"gdb-offload check --result-dir small", "TMPDIR=$PWD/small gdb-offload check"}) {
        const Transcript run =
            on_disk(fmt::format("fill; {} -- phases fill; echo status $?; ls -A small", words));
        EXPECT_THAT(run.text, testing::EndsWith("No space left on device\nstatus 1\nfiller\n"));
    }
}

TEST_F(FaultsOnASmallDisk, AResultDirectoryThatFillsUpKeepsWhatItHas) {
    const Transcript run = on_disk("gdb-offload check --result-dir small -- sh -c "
                                   "'phases overrun; fill; phases fill two_loops' 2> said\n"
                                   "cat said; exec gdb-offload report --result-dir small > later");
    const std::string said = read_file(path("said"));
    EXPECT_THAT(said, HasSubstr(at("phases.cl", "underrun")));
    EXPECT_THAT(said, HasSubstr("a process could not keep its results"));
    EXPECT_THAT(read_file(path("later")), HasSubstr(at("phases.cl", "overrun")));
    EXPECT_EQ(run.status, findings + incomplete);
}

TEST_F(FaultsOnASmallDisk, ARunDirectoryThatFillsUpSkipsLaterPrograms) {
    const Transcript run = on_disk("TMPDIR=$PWD/small gdb-offload check -- sh -c "
                                   "'phases overrun; fill; run_kernel ids builtins.cl'");
    expect_finding(run, findings + incomplete, "No space left on device");
    EXPECT_THAT(run.text, HasSubstr("Not checked: 1 launch of ids"));
}

TEST_F(Faults, ADamagedCacheChangesNoResult) {
    const auto debug_it = [&] {
        return debug({"break " + at("phases.cl", "overrun"), "run"}, {"phases", "overrun"});
    };
    const Strings expected{stop("phases.cl", "overrun", 255)};
    ASSERT_EQ(debug_it().stops(), expected);
    using Damage = std::string (*)(const std::string&);
    for (const Damage damage : std::initializer_list<Damage>{
             [](const std::string& bytes) { return bytes.substr(0, bytes.size() / 2); },
             [](const std::string& bytes) { return replace_all(bytes, "overrun", "overran"); },
             [](const std::string&) { return std::string(1 << 20, '\x81'); }}) {
        const std::vector<Path> entries(fs::recursive_directory_iterator(cache()), {});
        for (const Path& entry : entries) {
            if (fs::is_regular_file(entry)) {
                write_file(entry, damage(read_file(entry)));
            }
        }
        EXPECT_EQ(debug_it().stops(), expected);
    }
    fs::remove_all(cache() / "modules");
    write_file(cache() / "modules", "");
    const Transcript run = debug_it();
    EXPECT_EQ(run.stops(), expected);
    EXPECT_THAT(run.text, HasSubstr("modules is not a directory"));
}

TEST_F(Faults, TheCacheMayBeDeletedDuringARun) {
    const Transcript run =
        execute(checking("phases fill; rm -r $GDB_OFFLOAD_CACHE; phases overrun"));
    expect_finding(run, findings, "2 launches were checked, 0 skipped");
    EXPECT_THAT(list_directory(cache() / "modules"), Not(IsEmpty()));
}

TEST_F(Faults, EightRunsShareANewCacheAndAResultDirectory) {
    std::list<Background> runs;
    for (int index = 0; index < 8; ++index) {
        runs.push_back(start(checking("phases overrun"), "log" + std::to_string(index)));
    }
    for (const Background& run : runs) {
        expect_finding(run.finish(), findings, "1 launch was checked, 0 skipped");
    }
    EXPECT_EQ(list_directory(path("gdb-offload-results")).size(), 8U);
}

TEST_F(Faults, ADamagedCopyOfTheSuppressionsHidesNoFinding) {
    write("rules", "out-of-bounds\n");
    ASSERT_EQ(check({"phases", "overrun"}, {"--suppressions", "rules"}).status, 0);
    write("gdb-offload-results/run-001/suppressions-0.txt", "out-of-bou");
    expect_finding(report(), findings + incomplete, "a damaged copy of the suppressions");
}

TEST_F(Faults, SourceOverTheLimitIsLeftToTheVendor) {
    const Transcript run = check({"large_source", std::to_string((64 << 20) + 1)});
    EXPECT_THAT(run.text, HasSubstr("because its source is over the limit of 64 MiB"));
    EXPECT_THAT(run.text, HasSubstr("out: 1\n"));
    EXPECT_EQ(run.status, incomplete);
}

TEST_F(Faults, SuppressionsThatAreTooLargeOrEndlessCostNoRun) {
    write("rules", std::string((4 << 20) + 1, '\n'));
    for (const auto& [file, complaint] :
         {std::pair{"rules", "larger than 4 MB"}, {"/dev/zero", "is a pipe or a device"}}) {
        const Transcript run = check({"phases"}, {"--suppressions", file});
        EXPECT_THAT(split(run.text, "\n"), ElementsAre(HasSubstr(complaint)));
        EXPECT_EQ(run.status, 1);
    }
}

std::string as_notepad_saves(const std::string& text) {
    return "\xef\xbb\xbf" + replace_all(text, "\n", "\r\n");
}

TEST_F(Faults, SuppressionsMayHaveAMarkAndCrlf) {
    ASSERT_EQ(check({"phases", "overrun"}).status, findings);
    write("rules", as_notepad_saves(offload({"suppress"}).text));
    EXPECT_EQ(check({"phases", "overrun"}, {"--suppressions", "rules"}).status, 0);
    EXPECT_THAT(report().text, HasSubstr("No findings, and 1 suppressed"));
}

TEST_F(Faults, CommandFilesMayHaveAMarkAndCrlf) {
    write("my script",
          as_notepad_saves("offload break " + at("phases.cl", "underrun") +
                           " item 3\ncommands\nprint sum + \\\n5\nend\nrun two_loops\n"));
    EXPECT_THAT(offload({"-nx", "-batch", "-x", "my script", built("phases")}).values(),
                ElementsAre("5"));

    write("one", as_notepad_saves("print 1\n"));
    EXPECT_EQ(offload({"-nx", "-batch", "--command=one", "-ix", "one", "-ex", "source one",
                       built("phases")})
                  .values(),
              Strings(3, "1"));

    write("wide", "\xff\xfep");
    EXPECT_THAT(offload({"-batch", "-x", "wide", built("phases")}).text,
                HasSubstr("wide is UTF-16; save it as UTF-8"));
}

} // namespace
} // namespace offload::test
