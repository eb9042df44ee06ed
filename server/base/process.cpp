#include "server/base/process.h"

#include "server/base/error.h"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace offload {

namespace {

using Clock = std::chrono::steady_clock;

/// Everything that execve needs. It is prepared before the fork, because the child must not
/// allocate.
class ExecArguments {
public:
    explicit ExecArguments(const Command& command) : words_(command.words) {
        const std::optional<Path> found = find_program(words_.at(0));
        if (!found) {
            throw Error("cannot run " + words_[0] + ": no such program");
        }
        program_ = std::filesystem::absolute(*found);
        for (char** entry = environ; *entry != nullptr; ++entry) {
            const std::string setting = *entry;
            if (!command.environment.contains(setting.substr(0, setting.find('=')))) {
                settings_.push_back(setting);
            }
        }
        for (const auto& [name, value] : command.environment) {
            if (value) {
                settings_.push_back(name + "=" + *value);
            }
        }
        argv_ = pointers(words_);
        envp_ = pointers(settings_);
    }

    void exec() const { execve(program_.c_str(), argv_.data(), envp_.data()); }

private:
    static std::vector<char*> pointers(Strings& strings) {
        std::vector<char*> result;
        for (std::string& string : strings) {
            result.push_back(string.data());
        }
        result.push_back(nullptr);
        return result;
    }

    Strings words_;
    Strings settings_;
    Path program_;
    std::vector<char*> argv_;
    std::vector<char*> envp_;
};

struct Pipe {
    Descriptor reader;
    Descriptor writer;
};

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw_errno("cannot create a pipe");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Reads both streams to their ends. Returns false if the deadline comes first.
bool drain(int output, int errors, Outcome& outcome, Clock::time_point deadline) {
    std::array<pollfd, 2> streams{{{output, POLLIN, 0}, {errors, POLLIN, 0}}};
    std::array<char, 16384> chunk{};
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
        if (left.count() <= 0) {
            return false;
        }
        if (poll(streams.data(), streams.size(), static_cast<int>(left.count())) <= 0) {
            continue;
        }
        for (pollfd& stream : streams) {
            if (stream.revents == 0) {
                continue;
            }
            const ssize_t count = read(stream.fd, chunk.data(), chunk.size());
            if (count > 0) {
                (stream.fd == output ? outcome.output : outcome.errors)
                    .append(chunk.data(), static_cast<size_t>(count));
            } else if (count == 0 || errno != EINTR) {
                stream.fd = -1;
            }
        }
    }
    return true;
}

/// Waits for the child until the deadline. It polls, because a process that is stuck in a driver
/// survives even SIGKILL.
bool reap(pid_t child, int& status, Clock::time_point deadline) {
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (Clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    return true;
}

} // namespace

std::string Outcome::describe() const {
    switch (end) {
    case End::timed_out:
        return "did not finish in time";
    case End::signalled:
        if (code == SIGKILL || code == SIGTERM || code == SIGINT || code == SIGHUP) {
            return std::string("was killed by SIG") + sigabbrev_np(code);
        }
        return std::string("crashed (") + strsignal(code) + ")";
    default:
        return "exited with status " + std::to_string(code);
    }
}

pid_t spawn(const Command& command, int input, int output, int errors, int parting_signal) {
    const ExecArguments arguments(command);
    const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) {
        throw_errno("cannot start " + command.words[0]);
    }
    if (child > 0) {
        return child;
    }
    setsid();
    // The parting signal is blocked, so that it stays pending until the child is ready to handle
    // it.
    sigset_t parting;
    sigemptyset(&parting);
    sigaddset(&parting, parting_signal);
    sigprocmask(SIG_SETMASK, &parting, nullptr);
    prctl(PR_SET_PDEATHSIG, parting_signal);
    if (getppid() != parent) {
        kill(getpid(), parting_signal);
    }
    int target = 0;
    for (const int stream : {input, output, errors}) {
        dup2(stream < 0 ? null.get() : stream, target);
        fcntl(target++, F_SETFD, 0);
    }
    if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
        arguments.exec();
    }
    _exit(127);
}

Outcome run(const Command& command) {
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    const pid_t child =
        spawn(command, Descriptor(open(command.input.c_str(), O_RDONLY | O_CLOEXEC)).get(),
              output.writer.get(), errors.writer.get(), SIGKILL);
    output.writer = Descriptor();
    errors.writer = Descriptor();

    Outcome outcome;
    int status = 0;
    const Clock::time_point deadline = Clock::now() + command.time_limit;
    if (!drain(output.reader.get(), errors.reader.get(), outcome, deadline) ||
        !reap(child, status, deadline)) {
        kill(-child, SIGKILL);
        reap(child, status, Clock::now() + std::chrono::seconds(1));
        outcome.end = Outcome::End::timed_out;
    } else if (WIFSIGNALED(status)) {
        outcome.end = Outcome::End::signalled;
        outcome.code = WTERMSIG(status);
    } else {
        outcome.code = WEXITSTATUS(status);
    }
    return outcome;
}

void exec(const Command& command) {
    ExecArguments(command).exec();
    throw_errno("cannot run " + command.words[0]);
}

std::optional<std::string> environment_value(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::optional<Path> find_program(const std::string& name) {
    if (contains(name, "/")) {
        return is_executable(name) ? std::optional<Path>(name) : std::nullopt;
    }
    for (const Path directory : split(environment_value("PATH").value_or("/usr/bin:/bin"), ":")) {
        if (is_executable(directory / name)) {
            return directory / name;
        }
    }
    return std::nullopt;
}

} // namespace offload
