#include "gdb-plugin/executor/hosts/diagnosis.h"

#include "server/common/findings/process_log.h"
#include "server/common/locations.h"
#include "server/common/process.h"

#include <algorithm>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

constexpr auto time_limit = std::chrono::minutes(5);
constexpr auto long_for_a_launch = std::chrono::seconds(1);

Path about_process(const char* name) {
    return Path("/proc") / std::to_string(gdb::process_id()) / name;
}

bool waits_for_kernel(const Agent& agent) {
    const auto launched =
        std::chrono::steady_clock::time_point(std::chrono::nanoseconds(agent.state().launched_at));
    if (agent.state().thread != 0 ||
        std::chrono::steady_clock::now() - launched < long_for_a_launch) {
        return false;
    }
    const std::string frames =
        gdb::capture("thread apply all -s backtrace -no-filters -frame-arguments none 40");
    return std::ranges::any_of(Strings{"clFinish", "clWaitForEvents", "clEnqueueRead",
                                       "clEnqueueMap", "_pocl_kernel_", "event_impl::wait",
                                       "queue_impl::wait"},
                               [&](const std::string& name) { return contains(frames, name); });
}

/// A null pointer in the host's own code is no kernel's doing.
bool is_hosts_own_fault(const Agent& agent, const std::string& signal) {
    const gdb::Frame innermost = *gdb::find_frame([](const gdb::Frame&) { return true; });
    const bool in_host =
        innermost.place.line != 0 && innermost.library.empty() && !agent.work_item();
    return in_host &&
           (signal == "SIGFPE" ||
            gdb::evaluate("$_siginfo._sifields._sigfault.si_addr").value_or(UINT64_MAX) < 4096);
}

Command rerun_command(const Agent& agent, bool hang, const Path& results) {
    Command command{.words = {command_path(), "check", "--checks", "memory", "--diagnose",
                              hang ? "hang" : "crash", "--launch-count",
                              std::to_string(agent.state().launches), "--result-dir", results,
                              "--device",
                              environment_value(variable::route) == "cpu" ? "cpu" : "gpu", "--",
                              std::filesystem::read_symlink(about_process("exe"))},
                    .time_limit = time_limit};
    const std::string arguments = read_file(about_process("cmdline"));
    for (size_t start = arguments.find('\0') + 1; start < arguments.size();
         start = arguments.find('\0', start) + 1) {
        command.words.emplace_back(arguments.c_str() + start);
    }
    for (const std::string& setting : split(read_file(about_process("environ")), {"\0", 1})) {
        command.environment[setting.substr(0, setting.find('='))] =
            setting.substr(setting.find('=') + 1);
    }
    std::error_code ignored;
    command.input = std::filesystem::is_regular_file(about_process("fd/0"), ignored)
                        ? about_process("fd/0")
                        : Path();
    // Where a launcher started it; a program that gdb started may have moved since.
    command.directory = agent.was_handed_over()
                            ? std::filesystem::read_symlink(about_process("cwd"), ignored)
                            : Path();
    return command;
}

std::string explanation_in(const Path& run) {
    std::string causes;
    std::string suspects;
    std::string lesser;
    for (const Path& file : find_process_logs(run)) {
        const ProcessLog log = read_process_log(file);
        for (const Finding& finding : log.findings) {
            const bool harmless = finding.kind == FindingKind::uninitialized_read ||
                                  finding.kind == FindingKind::access_mode;
            (harmless ? lesser : causes) +=
                finding.kind != FindingKind::leak ? describe(finding, false) : "";
        }
        for (const std::string& note : log.notes) {
            (note.starts_with(cause_prefix) ? causes : suspects) +=
                note.starts_with(cause_prefix) || note.starts_with(suspect_prefix)
                    ? "gdb-offload: " + printable(note) + "\n"
                    : "";
        }
    }
    return lesser + (causes.empty() ? suspects : causes);
}

} // namespace

void diagnose(const Agent& agent, const std::string& signal) {
    const bool hang = signal == "SIGINT";
    const bool crash = contains(split("SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT"), signal);
    if (agent.state().launches == 0 ||
        !(hang ? waits_for_kernel(agent) : crash && !is_hosts_own_fault(agent, signal))) {
        return;
    }
    if (environment_value(variable::no_rerun) == "1") {
        return gdb::say("to find out whether a kernel is the cause, run the program under "
                        "`gdb-offload --check`.");
    }
    gdb::say(fmt::format("running the program again with its kernels checked, to explain the {}. "
                         "--no-rerun turns this off.",
                         hang ? "wait" : "crash"));
    const Path results = cache_directory() / "crashes" / std::to_string(gdb::process_id());
    std::filesystem::remove_all(results);
    const Outcome outcome = run(rerun_command(agent, hang, results));
    const std::string explanation = explanation_in(results / "run-001");
    gdb::print(explanation);
    if (explanation.starts_with('P')) {
        gdb::say("to stop there: gdb-offload --finding P1 --result-dir " + shell_quote(results));
        return;
    }
    if (explanation.empty()) {
        const Strings said = split(outcome.errors, "\n");
        const bool finished =
            outcome.end == Outcome::End::exited && outcome.code != 1 && outcome.code != 2;
        gdb::say(finished ? fmt::format("that run found {} in the first {}.",
                                        hang ? "no endless loop" : "no fault",
                                        count_of(agent.state().launches, "launch", "launches"))
                          : "that run " + outcome.describe() +
                                (said.empty() ? "." : ": " + said.back()));
    }
    std::error_code ignored;
    std::filesystem::remove_all(results, ignored);
}

} // namespace offload::plugin
