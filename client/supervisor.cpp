#include "client/supervisor.h"

#include "client/descendants.h"
#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/contracts/leftovers.h"
#include "server/contracts/locations.h"
#include "server/results/control.h"
#include "server/results/process_log.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace offload::client {

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::seconds;

/// How long a program may take to exit after it has been told to, before it is killed.
constexpr seconds time_to_exit(2);

/// How long the report waits for children that outlive the program. There must be a limit, because
/// a daemon never ends.
constexpr seconds wait_for_any_child(5);
constexpr seconds wait_for_offloading_child(15);

void signal_all(const std::vector<pid_t>& processes, int signal) {
    for (const pid_t process : processes) {
        kill(process, signal);
    }
}

/// `signal` is 0 if the terminal has sent one already.
void end_processes(const std::vector<pid_t>& family, int signal) {
    signal_all(family, signal);
    const auto is_alive = [](pid_t process) {
        const std::string stat = try_read_file(fmt::format("/proc/{}/stat", process)).value_or("");
        return !stat.empty() && !stat.substr(stat.rfind(')')).starts_with(") Z");
    };
    const Clock::time_point deadline = Clock::now() + time_to_exit;
    while (std::ranges::any_of(family, is_alive) && Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    for (const pid_t process : family) {
        signal_all(is_alive(process) ? family_of(process) : std::vector<pid_t>(), SIGKILL);
    }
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
            tell_user(error.what());
        }
        _exit(127);
    }
    return child;
}

/// Adds notes on problems outside the program itself. Leftover processes are killed only if the run
/// was cut short, because a program that exits normally may want its children to stay.
Ending with_notes(Ending ending, bool cut_short, const Server& server) {
    if (const size_t ended = cut_short ? end_leftovers(server.directory(), getsid(0)) : 0) {
        ending.notes.push_back("gdb-offload ended " + count_of(ended, "process", "processes") +
                               " that the program left.");
    }
    if (const std::optional<Outcome> outcome = server.outcome()) {
        ending.notes.push_back("gdb-offload's server " + outcome->describe() +
                               ". After that, no kernel was compiled and no host line looked up.");
    }
    const auto note_loss = [&](const std::string& note) {
        ending.notes.push_back(note);
        ending.incomplete = true;
    };
    if (!file_exists(server.directory() / run_file::analysis)) {
        note_loss(server.directory().string() +
                  " was removed, so processes that started after that were not analysed.");
    }
    if (file_exists(server.directory() / run_file::lost_log)) {
        note_loss("a process could not keep its results; any findings went to standard error.");
    }
    return ending;
}

struct Stop {
    int signal = 0; ///< The signal to send the program, or 0 if the terminal has already sent one.
    std::string description;
};

/// Sleeps for a moment, or until a child ends. Returns the user's request to stop, if there is one.
std::optional<Stop> await_stop(const sigset_t& awaited, const Path& run) {
    const timespec tick{0, 25'000'000};
    siginfo_t info{};
    if (const int signal = sigtimedwait(&awaited, &info, &tick); signal > 0 && signal != SIGCHLD) {
        return Stop{info.si_code == SI_KERNEL ? 0 : signal,
                    fmt::format("was stopped by SIG{}", sigabbrev_np(signal))};
    }
    if (read_control(run).directive == Directive::stop) {
        return Stop{SIGTERM, "was stopped by `gdb-offload control stop`"};
    }
    return std::nullopt;
}

/// Keeps the run open for the children of a program that has exited. Returns those that remain.
std::vector<pid_t> await_children(Descendants& descendants, const sigset_t& awaited,
                                  const Path& run) {
    const Clock::time_point exited = Clock::now();
    std::vector<pid_t> left = descendants.survey(0);
    for (const seconds limit : {seconds(1), wait_for_any_child, wait_for_offloading_child}) {
        if (limit == wait_for_offloading_child && !descendants.may_offload(left)) {
            break;
        }
        if (limit == wait_for_any_child && !left.empty()) {
            tell_user("waiting for " + count_of(left.size(), "process", "processes") +
                      " that the program left running.");
        }
        while (!left.empty() && Clock::now() - exited < limit) {
            if (await_stop(awaited, run)) {
                return descendants.survey(0);
            }
            left = descendants.survey(0);
        }
    }
    return left;
}

} // namespace

std::string progress_of(const Path& run) {
    uint64_t launches = 0;
    std::set<std::string> findings;
    std::set<std::string> sites;
    std::string current;
    for (const Path& file : find_process_logs(run)) {
        ProcessLog log = read_process_log(file);
        Counters& counters = log.counters;
        launches += counters.checked;
        std::ranges::transform(log.findings, std::inserter(findings, findings.end()),
                               &Finding::identity);
        std::ranges::transform(log.patterns, std::inserter(sites, sites.end()), &Pattern::identity);
        if (counters.groups != 0) {
            counters.kernel.back() = '\0';
            current = fmt::format("; kernel {} is at {}%", printable(counters.kernel.data()),
                                  // The last group that was counted has only begun.
                                  100 * (std::max<uint64_t>(counters.groups_done, 1) - 1) /
                                      counters.groups);
        }
    }
    return fmt::format("{} and {}{}", count_of(launches, "launch", "launches"),
                       sites.empty() ? count_of(findings.size(), "finding")
                                     : count_of(sites.size(), "site"),
                       current);
}

Ending supervise(const Command& program, const Server& server, const Path& run,
                 bool shows_progress) {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        sigaddset(&awaited, signal);
    }
    sigprocmask(SIG_BLOCK, &awaited, &before);
    Descendants descendants(server, run);
    const pid_t child = start(program, before);

    const Clock::time_point started = Clock::now();
    seconds next_progress(5);
    Clock::time_point next_survey = started;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (const std::optional<Stop> stop = await_stop(awaited, run)) {
            end_processes(family_of(child), stop->signal);
            waitpid(child, nullptr, 0);
            Ending ending = with_notes({false, stop->description, true}, true, server);
            descendants.record_leftovers({}, ending);
            return ending;
        }
        // A survey takes longer the more threads there are, so we space the surveys out to use at
        // most 2% of a core.
        if (const Clock::time_point now = Clock::now(); now >= next_survey) {
            const std::clock_t before_survey = std::clock();
            descendants.survey(child);
            next_survey = now + 50 * std::chrono::microseconds(std::clock() - before_survey);
        }
        if (shows_progress && Clock::now() - started >= next_progress) {
            tell_user(fmt::format("after {} s, {}.", next_progress.count(), progress_of(run)));
            next_progress += std::min(next_progress, seconds(60));
        }
    }
    const Outcome outcome = WIFSIGNALED(status)
                                ? Outcome{Outcome::End::signalled, WTERMSIG(status)}
                                : Outcome{Outcome::End::exited, WEXITSTATUS(status)};
    const bool crashed = WIFSIGNALED(status);
    const std::vector<pid_t> left =
        crashed ? std::vector<pid_t>() : await_children(descendants, awaited, run);
    Ending ending = with_notes({!outcome.succeeded(), outcome.describe()}, crashed, server);
    descendants.record_leftovers(left, ending);
    return ending;
}

} // namespace offload::client
