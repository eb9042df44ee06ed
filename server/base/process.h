#pragma once

#include "server/base/files.h"
#include "server/base/text.h"

#include <chrono>
#include <map>
#include <optional>
#include <sys/types.h>

namespace offload {

/// Changes to the inherited environment. An entry without a value removes the variable.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// A program and its arguments. No shell is involved.
struct Command {
    Strings words;
    Path directory;
    EnvironmentChanges environment;
    std::chrono::milliseconds time_limit = std::chrono::minutes(10);
    Path input; ///< For `run`: the file to read in place of /dev/null.
};

struct Outcome {
    enum class End : uint8_t { exited, signalled, timed_out };
    End end = End::exited;
    int code = 0; ///< The exit status or the signal.
    std::string output;
    std::string errors;

    [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }
    /// Completes "it ...", as in "crashed (Segmentation fault)".
    [[nodiscard]] std::string describe() const;
};

/// Starts `command` in a session of its own, where Ctrl-C does not reach it, with these standard
/// streams (-1 means /dev/null). The child receives `parting_signal` when the calling thread ends.
pid_t spawn(const Command& command, int input, int output, int errors, int parting_signal);
/// Runs `command` to its end or its time limit, and captures its output.
Outcome run(const Command& command);
/// Replaces this process with `command`.
[[noreturn]] void exec(const Command& command);

std::optional<std::string> environment_value(const char* name);
/// Looks `name` up as a shell would.
std::optional<Path> find_program(const std::string& name);

} // namespace offload
