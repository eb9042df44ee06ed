#include "client/supervisor.h"

#include "server/common/error.h"
#include "server/common/findings/process_log.h"

#include <csignal>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace offload::client {

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

void show_progress(const Path& run, Clock::duration elapsed) {
    uint64_t launches = 0;
    uint64_t findings = 0;
    std::string current;
    for (const Path& file : find_process_logs(run)) {
        ProcessLog log = read_process_log(file);
        Counters& counters = log.counters;
        launches += counters.checked;
        findings += log.findings.size();
        if (counters.groups != 0) {
            counters.kernel.back() = '\0';
            current = fmt::format("; kernel {} is at {}%", printable(counters.kernel.data()),
                                  100 * counters.groups_done / counters.groups);
        }
    }
    fmt::print(stderr, "gdb-offload: after {} s, {} and {}{}.\n",
               std::chrono::duration_cast<seconds>(elapsed).count(),
               count_of(launches, "launch", "launches"), count_of(findings, "finding"), current);
}

pid_t start(const Command& program, const sigset_t& mask) {
    const pid_t child = fork();
    if (child < 0) {
        throw_errno("cannot start " + program.words[0]);
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &mask, nullptr);
        try {
            exec(program);
        } catch (const Error& error) {
            fmt::print(stderr, "gdb-offload: {}\n", error.what());
        }
        _exit(127);
    }
    return child;
}

} // namespace

Outcome supervise(const Command& program, const Path& run) {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        sigaddset(&awaited, signal);
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);
    const pid_t child = start(program, before);

    const Clock::time_point started = Clock::now();
    seconds next_progress(5);
    int status = 0;
    int requests = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const timespec tick{1, 0};
        siginfo_t info{};
        const int signal = sigtimedwait(&awaited, &info, &tick);
        // The terminal has sent its own to the program too. One that ignores them gets three.
        if (signal > 0 && signal != SIGCHLD && (++requests >= 3 || info.si_code != SI_KERNEL)) {
            kill(child, requests >= 3 ? SIGKILL : signal);
        }
        if (Clock::now() - started >= next_progress) {
            show_progress(run, Clock::now() - started);
            next_progress += std::min(next_progress, seconds(60));
        }
    }
    return WIFSIGNALED(status) ? Outcome{Outcome::End::signalled, WTERMSIG(status)}
                               : Outcome{Outcome::End::exited, WEXITSTATUS(status)};
}

} // namespace offload::client
