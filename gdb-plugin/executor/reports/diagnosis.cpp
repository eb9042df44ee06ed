#include "gdb-plugin/executor/reports/diagnosis.h"

#include "gdb-plugin/executor/reports/quiet_thread.h"
#include "server/base/process.h"
#include "server/contracts/json.h"
#include "server/contracts/locations.h"
#include "server/results/process_log.h"

#include <algorithm>
#include <fmt/core.h>
#include <future>
#include <utility>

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
    return std::ranges::any_of(
        Strings{"clFinish", "clWaitForEvents", "clEnqueueRead", "clEnqueueMap", "_pocl_kernel_",
                "event_impl::wait", "queue_impl::wait", "zeCommandQueueSynchronize",
                "zeCommandListHostSynchronize", "zeEventHostSynchronize", "zeFenceHostSynchronize"},
        [&](const std::string& name) { return contains(frames, name); });
}

/// A null pointer or a division by zero in the program's own host code is not a kernel's fault.
bool is_host_fault(const Agent& agent, const std::string& signal) {
    const gdb::Frame innermost = *gdb::find_frame([](const gdb::Frame&) { return true; });
    const bool in_host =
        innermost.place.line != 0 && innermost.library.empty() && !agent.work_item();
    return in_host &&
           (signal == "SIGFPE" ||
            gdb::evaluate("$_siginfo._sifields._sigfault.si_addr").value_or(UINT64_MAX) < 4096);
}

Command rerun_command(const Agent& agent, bool hang, bool on_device, const Path& results) {
    Command command{.words = {command_path(), "check", "--checks", "memory", "--diagnose",
                              hang ? "hang" : "crash", "--launch-count",
                              std::to_string(agent.state().launches), "--result-dir", results,
                              "--device",
                              environment_value(variable::route) == "cpu" ? "cpu" : "gpu", "--",
                              std::filesystem::read_symlink(about_process("exe"))},
                    .time_limit = time_limit};
    if (on_device) {
        command.words.insert(command.words.begin() + 2, "--prefer-device");
    }
    const Path asked =
        Path(environment_value(variable::run_directory).value_or("")) / run_file::analysis;
    if (const uint32_t width =
            file_exists(asked) ? decode<Analysis>(read_file(asked)).sub_group_size : 0) {
        command.words.insert(command.words.begin() + 2,
                             "--sub-group-size=" + std::to_string(width));
    }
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
    // A launcher may have chosen the child's directory, so we use the current one. A program that
    // gdb started began in gdb's directory, and may have left it since.
    command.directory = agent.was_handed_over()
                            ? std::filesystem::read_symlink(about_process("cwd"), ignored)
                            : Path();
    return command;
}

void name_latest_launch(const Agent& agent) {
    const DebuggerState state = agent.state();
    const auto launch = gdb::read<LaunchRecord>(
        state.history + (state.launches % DebuggerState::history_length * sizeof(LaunchRecord)));
    const Kernel& kernel = *agent.kernel(launch.program, launch.kernel).kernel;
    gdb::say(fmt::format(
        "the program is waiting for the device. Its latest launch is number {}, of kernel {}{}.",
        state.launches, kernel.display_name,
        kernel.file.empty()
            ? ""
            : fmt::format(" at {}:{}", Path(kernel.file).filename().string(), kernel.line)));
}

/// Returns nothing if the user has cut the run short with Ctrl-C.
std::optional<Outcome> run_unless_interrupted(const Command& command, const Path& results) {
    std::packaged_task<Outcome()> task([&] { return run(command); });
    std::future<Outcome> outcome = task.get_future();
    const std::jthread thread = start_quiet_thread(std::move(task));
    bool interrupted = false;
    while (outcome.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        interrupted |= gdb::take_interrupt();
        if (interrupted) {
            run({.words = {command_path(), "control", "stop", "--result-dir", results}});
        }
    }
    return interrupted ? std::nullopt : std::optional(outcome.get());
}

/// Reads the findings from the report, since only the report numbers them as --finding does. Leaks
/// are left out, because they cannot explain a crash or a hang.
std::vector<Finding> findings_in(const Path& results) {
    const nlohmann::json report = parse_record(
        run({.words = {command_path(), "report", "--format", "json", "--result-dir", results}})
            .output);
    std::vector<Finding> findings;
    if (report.contains("findings")) {
        report.at("findings").get_to(findings);
    }
    std::erase_if(findings, [](const Finding& each) { return each.kind == FindingKind::leak; });
    return findings;
}

std::string notes_in(const Path& run, Strings ProcessLog::* notes) {
    std::string text;
    for (const Path& file : find_process_logs(run)) {
        const ProcessLog log = read_process_log(file);
        for (const std::string& note : log.*notes) {
            text += "gdb-offload: " + printable(note) + "\n";
        }
    }
    return text;
}

enum class Harm : uint8_t { unlikely, stray_read, stray_write, immediate };

/// How well a finding would explain the signal.
Harm harm_of(const Finding& finding, const std::string& signal) {
    constexpr int64_t page = 4096;
    const bool hang = signal == "SIGINT";
    const bool bad_address = !hang && signal != "SIGFPE";
    switch (finding.kind) {
    case FindingKind::uninitialized_read:
    case FindingKind::access_mode:
        return Harm::unlikely;
    case FindingKind::division_by_zero:
        return signal == "SIGFPE" ? Harm::immediate : Harm::unlikely;
    case FindingKind::deadlock:
    case FindingKind::barrier_divergence:
        return hang ? Harm::immediate : Harm::stray_write;
    case FindingKind::null_dereference:
        return bad_address ? Harm::immediate : Harm::stray_read;
    default:
        break;
    }
    // An access within a page of its buffer seldom faults by itself.
    if (const auto& buffer = finding.buffer;
        bad_address && buffer && buffer->offset &&
        (*buffer->offset < -page || std::cmp_greater(*buffer->offset, buffer->size + page))) {
        return Harm::immediate;
    }
    const bool reads = !finding.locations.empty() && finding.locations[0].is_read;
    return reads ? Harm::stray_read : Harm::stray_write;
}

/// Whether a run that checked only bounds on the GPU has left the crash unexplained.
bool needs_executor(const Path& results, const std::string& signal) {
    // A process that has died in a launch may have done so on the GPU.
    const auto used_device = [](const Path& file) {
        const ProcessLog log = read_process_log(file);
        return log.counters.skipped != 0 || (log.counters.groups != 0 && log.causes.empty()) ||
               std::ranges::any_of(log.placements, &Placement::on_device);
    };
    return std::ranges::any_of(find_process_logs(results / "run-001"), used_device) &&
           notes_in(results / "run-001", &ProcessLog::causes).empty() &&
           std::ranges::none_of(findings_in(results), [&](const Finding& finding) {
               return harm_of(finding, signal) >= Harm::stray_write;
           });
}

/// Returns nothing if the user has cut a run short.
std::optional<Outcome> run_again(const Agent& agent, const std::string& signal,
                                 const Path& results) {
    const bool hang = signal == "SIGINT";
    const auto run_once = [&](bool on_device) {
        std::filesystem::remove_all(results);
        return run_unless_interrupted(rerun_command(agent, hang, on_device, results), results);
    };
    // Most crashes are stray accesses, which the GPU finds at nearly its own speed.
    const bool on_device = !hang && environment_value(variable::route) != "cpu";
    std::optional<Outcome> outcome = run_once(on_device);
    if (outcome && on_device && needs_executor(results, signal)) {
        gdb::say(
            "the checks of bounds on the GPU do not explain it, so the program runs once more, "
            "with every launch in the executor.");
        return run_once(false);
    }
    return outcome;
}

/// Prints what the second run found, with the likeliest cause last. Returns whether it found
/// anything.
bool explain_signal(const Path& results, const std::string& signal) {
    std::vector<Finding> findings = findings_in(results);
    // The program survived its earlier launches, so of two equally harmful findings the later one
    // is the likelier cause.
    std::ranges::stable_sort(findings, {}, [&](const Finding& finding) {
        return std::pair(harm_of(finding, signal), finding.launch);
    });
    for (const Finding& finding : findings) {
        gdb::print(describe(finding, false));
    }
    const Harm worst = findings.empty() ? Harm::unlikely : harm_of(findings.back(), signal);
    std::string notes = notes_in(results / "run-001", &ProcessLog::causes);
    if (notes.empty() && worst < Harm::stray_write) {
        notes = notes_in(results / "run-001", &ProcessLog::likely_causes);
    }
    gdb::print(notes);
    if (!findings.empty() && (notes.empty() || worst == Harm::immediate)) {
        const std::string& id = findings.back().id;
        gdb::say(fmt::format("{}to stop there: gdb-offload --finding {} --result-dir {}",
                             findings.size() > 1 ? id + " is the likeliest cause; " : "", id,
                             shell_quote(results)));
        return true;
    }
    std::error_code ignored;
    std::filesystem::remove_all(results, ignored);
    return !notes.empty();
}

} // namespace

void diagnose(const Agent& agent, const std::string& signal) {
    const bool hang = signal == "SIGINT";
    const bool crash = contains(split("SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT"), signal);
    if (agent.state().launches == 0 ||
        !(hang ? waits_for_kernel(agent) : crash && !is_host_fault(agent, signal))) {
        return;
    }
    if (hang) {
        name_latest_launch(agent);
    }
    if (environment_value(variable::no_rerun) == "1") {
        return gdb::say("to find out whether a kernel is the cause, run the program under "
                        "`gdb-offload --check`.");
    }
    gdb::say(fmt::format("running the program again with its kernels checked, to explain the {}. "
                         "Ctrl-C ends that run, and --no-rerun turns it off.",
                         hang ? "wait" : "crash"));
    const Path results = cache_directory() / "crashes" / std::to_string(gdb::process_id());
    const auto whole_run = run_again(agent, signal, results);
    if (!whole_run) {
        std::error_code ignored;
        std::filesystem::remove_all(results, ignored);
        return gdb::say("that run was interrupted, so the cause is unknown.");
    }
    const Outcome& outcome = *whole_run;
    if (!explain_signal(results, signal)) {
        const Strings said = split(outcome.errors, "\n");
        const bool finished =
            outcome.end == Outcome::End::exited && outcome.code != 1 && outcome.code != 2;
        gdb::say(finished ? fmt::format("that run found {} in the first {}.",
                                        hang ? "no endless loop" : "no fault",
                                        count_of(agent.state().launches, "launch", "launches"))
                          : "that run " + outcome.describe() +
                                (said.empty() ? "." : ": " + said.back()));
    }
}

} // namespace offload::plugin
