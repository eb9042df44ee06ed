#include "gdb-plugin/executor/reports/misses.h"

#include "gdb-plugin/executor/host/stray_locations.h"
#include "gdb-plugin/executor/host/sycl.h"
#include "gdb-plugin/executor/state/regions.h"
#include "gdb-plugin/logic/condition.h"
#include "gdb-plugin/logic/location.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

using Kernels = std::vector<const KernelRecord*>;
constexpr size_t max_listed = 6;

std::string list_of(Strings names) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (names.size() > max_listed) {
        names.resize(max_listed);
        names.emplace_back("...");
    }
    return join(names, ", ");
}

std::string names_of(const Kernels& kernels) {
    Strings names;
    for (const KernelRecord* record : kernels) {
        names.push_back(record->kernel->display_name);
    }
    return list_of(names);
}

bool names_any(const Strings& files, const std::string& name) {
    return std::ranges::any_of(files, [&](const std::string& file) {
        return path_ends_with(file, Path(name).lexically_normal().native());
    });
}

constexpr const char* no_code_at_line = "that line has no code in the kernels that were built";
constexpr const char* disabled_for_a_time =
    "it was disabled for part of the run, and nothing stopped there while it was enabled";

std::string thread_note(const gdb::Breakpoint& breakpoint) {
    return breakpoint.thread != 0 ? fmt::format(" in gdb's thread {}", breakpoint.thread) : "";
}

/// SYCL also compiles each kernel for the host, and that copy never runs.
bool is_host_copy(const gdb::Breakpoint& breakpoint) {
    return is_sycl_program() && std::ranges::any_of(breakpoint.locations, [](const auto& at) {
               return contains(at.place.function, "operator()");
           });
}

/// A process that has ended has no executable, even if its parent has not waited for it yet.
bool is_alive(int process) {
    std::error_code gone;
    return !std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), gone).empty();
}

} // namespace

Misses::Misses(const Agent& agent, Path run_directory)
    : agent_(agent), run_directory_(std::move(run_directory)) {
    for (const char* command : {"step", "next", "until", "advance", "finish"}) {
        gdb::before_command(command, [this] {
            if (const DebuggerState state = agent_.state(); state.thread != 0) {
                stepped_in_.insert(&agent_.kernel(state.program, state.kernel));
            }
        });
    }
    for (const char* command : {"run", "start", "starti", "attach"}) {
        gdb::before_command(command, [this] { goes_on_in_child_ = false; });
    }
}

void Misses::end_run() {
    reach_hooks_.clear();
    // gdb reports the end of a process from which it detaches to follow a fork.
    goes_on_in_child_ = is_alive(std::exchange(process_, 0)) && gdb::inferior_count() > 1;
}

void Misses::start_run() {
    process_ = gdb::process_id();
    attached_ = gdb::was_attached();
    is_child_ = std::exchange(goes_on_in_child_, false);
    if (!is_child_) {
        histories_.clear();
    }
    stepped_in_.clear();
    reached_.clear();
    for (const Path& file : list_directory(run_directory_)) {
        if (file.filename().string().starts_with(run_file::agent_prefix)) {
            std::filesystem::remove(file);
        }
    }
}

void Misses::note_stop(const gdb::Stop& stop) {
    attached_ = gdb::was_attached();
    process_ = gdb::process_id();
    // We read the hit counts now, since gdb clears them when it starts another inferior.
    for (const int number : stop.breakpoints) {
        if (const auto breakpoint = gdb::find_breakpoint(number);
            breakpoint && breakpoint->hits > 0) {
            histories_[number].stopped = true;
        }
    }
}

Misses::History Misses::history_of(const gdb::Breakpoint& breakpoint) const {
    const auto found = histories_.find(breakpoint.number);
    return found != histories_.end() ? found->second : History{};
}

bool Misses::has_stopped(const gdb::Breakpoint& breakpoint) const {
    const History history = history_of(breakpoint);
    return history.stopped ||
           (breakpoint.hits > 0 && !history.was_ignored && breakpoint.ignore_count == 0);
}

void Misses::watch(const std::vector<gdb::Breakpoint>& breakpoints,
                   const std::vector<gdb::Trap>& traps) {
    for (const gdb::Trap& trap : traps) {
        if (trap.location_enabled && agent_.is_kernel_code(trap.address)) {
            histories_[trap.number].usable = true;
        }
    }
    for (const gdb::Breakpoint& breakpoint : breakpoints) {
        History& history = histories_[breakpoint.number];
        const bool fresh =
            breakpoint.enabled &&
            std::exchange(history.condition, breakpoint.condition) != breakpoint.condition;
        history.was_ignored |= breakpoint.ignore_count > 0;
        history.was_disabled |= !breakpoint.enabled;
        for (const gdb::Location& location : breakpoint.locations) {
            const uint64_t address = location.address;
            const Kernels kernels = agent_.kernels_reaching(address);
            history.set_late |= fresh && std::ranges::any_of(kernels, &KernelRecord::launched);
            history.was_disabled |= !location.enabled && !kernels.empty();
            if (breakpoint.enabled && !breakpoint.condition.empty() && !kernels.empty()) {
                reach_hooks_.try_emplace(address, address, [this, address] {
                    reached_.insert(address);
                    reach_hooks_.at(address).disable();
                    return false;
                });
            }
        }
    }
}

std::string Misses::explain(const gdb::Breakpoint& breakpoint) const {
    std::string reason = explain_in_this_process(breakpoint);
    if (reason.empty() || !is_child_) {
        return reason;
    }
    return "gdb left the program for a forked child, as follow-fork-mode says, and in that child " +
           reason;
}

std::string Misses::explain_in_this_process(const gdb::Breakpoint& breakpoint) const {
    const auto& locations = breakpoint.locations;
    if (std::ranges::any_of(locations,
                            [&](const auto& at) { return agent_.is_kernel_code(at.address); })) {
        std::string reason = explain_in_kernel(breakpoint);
        if (const std::string elsewhere = explain_other_processes(); !elsewhere.empty()) {
            reason += " in this process; and " + elsewhere;
        }
        const auto line = line_in_spec(breakpoint.spec);
        if (line && std::ranges::none_of(locations, [&](const auto& at) {
                return std::cmp_equal(at.place.line, *line);
            })) {
            return fmt::format("line {} has no code, so gdb moved it to line {}; {}", *line,
                               locations[0].place.line, reason);
        }
        return reason;
    }
    if (const auto outlined = std::ranges::find_if(
            locations, [](const auto& at) { return is_outlined(at.place.function); });
        outlined != locations.end()) {
        return explain_in_region(breakpoint, outlined->place.function);
    }
    if (!is_host_copy(breakpoint) && !std::ranges::all_of(locations, [&](const auto& at) {
            return is_stray_location(breakpoint, at);
        })) {
        return {};
    }
    if (came_late()) {
        return "gdb attached to the process after it had started, and gdb-offload cannot follow "
               "its kernels from there. Start the program with `run`";
    }
    std::string elsewhere = explain_other_processes();
    if (!elsewhere.empty() && !agent_.was_loaded()) {
        return elsewhere;
    }
    return explain_unresolved(breakpoint) + (elsewhere.empty() ? "" : "; and " + elsewhere);
}

std::string Misses::explain_in_kernel(const gdb::Breakpoint& breakpoint) const {
    Kernels kernels;
    for (const gdb::Location& location : breakpoint.locations) {
        std::ranges::copy(agent_.kernels_reaching(location.address), std::back_inserter(kernels));
    }
    if (kernels.empty()) {
        return "no kernel calls the function that it is in";
    }
    if (std::ranges::all_of(kernels, [](auto* record) { return record->program->rejected; })) {
        return "its program failed to build";
    }
    const History history = history_of(breakpoint);
    // A breakpoint that was set after the program last ran has no history yet.
    if (history.condition && !history.usable) {
        return history.was_disabled ? "its locations in the kernel are disabled"
                                    : "gdb cannot evaluate its condition in the kernel";
    }
    if (breakpoint.hits > 0) {
        return fmt::format("its ignore count took up all {} hits", breakpoint.hits);
    }
    if (std::ranges::none_of(kernels, &KernelRecord::launched)) {
        return fmt::format("kernel {} was never launched", names_of(kernels));
    }
    const bool taken_over = std::ranges::any_of(kernels, &KernelRecord::taken_over);
    if (const auto declined =
            std::ranges::find_if(kernels, [](auto* record) { return !record->declined.empty(); });
        declined != kernels.end()) {
        return fmt::format("{} launch of {} was left to the vendor, because {}{}",
                           taken_over ? "a" : "the", (*declined)->kernel->display_name,
                           (*declined)->declined,
                           taken_over ? "; and in the other launches, " +
                                            explain_after_takeover(breakpoint, kernels)
                                      : "");
    }
    if (history.was_disabled) {
        return disabled_for_a_time;
    }
    if (!history.condition) {
        return "the program has not run since the breakpoint was set";
    }
    if (taken_over) {
        return explain_after_takeover(breakpoint, kernels);
    }
    return history.set_late
               ? fmt::format("kernel {} was never launched after the breakpoint was set",
                             names_of(kernels))
               : fmt::format("kernel {} ran on the device, and why is unknown", names_of(kernels));
}

std::string Misses::explain_after_takeover(const gdb::Breakpoint& breakpoint,
                                           const Kernels& kernels) const {
    const bool reached = std::ranges::any_of(breakpoint.locations, [&](const gdb::Location& at) {
        return reached_.contains(at.address);
    });
    // Work-groups that the breakpoint does not name may have run unseen, in the fast copy.
    const std::optional<Size3> item = item_in_condition(breakpoint.condition);
    Kernels ran = kernels;
    std::erase_if(ran, [](const KernelRecord* record) { return !record->taken_over; });
    std::string reason =
        reached ? fmt::format("its condition was never true ({})", breakpoint.condition)
                : fmt::format("kernel {} ran, but no work-item{} reached that line", names_of(ran),
                              item ? " " + format_id(*item) : "");
    reason += thread_note(breakpoint);
    if (history_of(breakpoint).set_late) {
        reason += " after the breakpoint was set";
    }
    if (std::ranges::any_of(kernels, [&](auto* record) { return stepped_in_.contains(record); })) {
        reason += ", except perhaps while you were stepping another work-item";
    }
    return reason;
}

std::string Misses::explain_in_region(const gdb::Breakpoint& breakpoint,
                                      const std::string& function) const {
    const std::string region = region_name(function);
    // GCC's function names do not say which directive they come from.
    if (!is_outlined_by_gcc(function) && !agent_.regions().empty() &&
        !agent_.regions().contains(region)) {
        return "region " + region + " was never launched";
    }
    if (breakpoint.hits > 0) {
        return fmt::format("its ignore count took up all {} hits", breakpoint.hits);
    }
    if (history_of(breakpoint).was_disabled) {
        return disabled_for_a_time;
    }
    return "no thread reached that line" +
           (breakpoint.condition.empty() ? "" : " with " + breakpoint.condition) +
           thread_note(breakpoint) + " while the breakpoint was set";
}

std::string Misses::explain_other_processes() const {
    Strings names;
    for (const Path& file : list_directory(run_directory_)) {
        if (file.filename().string().starts_with(run_file::agent_prefix)) {
            names.emplace_back(trim(try_read_file(file).value_or("")));
        }
    }
    if (names.empty() && agent_.was_handed_over()) {
        return "gdb followed only the launcher's first child that used OpenCL or Level Zero. "
               "Choose another with "
               "--executable-of-interest";
    }
    return names.empty() ? ""
                         : "gdb did not follow these processes, which used OpenCL or Level Zero: " +
                               list_of(names) +
                               ". Choose one with --executable-of-interest, or a forked child with "
                               "`set follow-fork-mode child`";
}

/// Returns the reason if it has to do with a program that holds the file or kernel that `spec`
/// names. Otherwise returns an empty string.
std::string Misses::explain_by_program(const std::string& file, const std::string& spec) const {
    bool was_built = false;
    bool failed = false;
    for (const auto& [id, program] : agent_.programs()) {
        const CompileReply& compiled = program.compiled;
        const bool named =
            file.empty()
                ? std::ranges::count(compiled.manifest.kernels, split(spec).at(0),
                                     &Kernel::display_name) > 0
                : names_any(compiled.sources, file) || names_any(compiled.manifest.includes, file);
        if (named && !program.rejected && !compiled.problem.empty()) {
            return "its program was left to the vendor: " + compiled.problem;
        }
        failed |= named && program.rejected;
        was_built |= named && !program.rejected && !file.empty();
    }
    if (was_built) {
        return no_code_at_line + std::string(failed ? ", and one build of its file failed" : "");
    }
    if (failed) {
        return "its program failed to build";
    }
    // If we do not know a program's sources, the file may be one of them.
    const auto is_unreadable = [](const auto& entry) {
        const CompileReply& compiled = entry.second.compiled;
        return compiled.sources.empty() &&
               (!compiled.problem.empty() || !compiled.manifest.has_debug_info);
    };
    const auto unreadable = std::ranges::find_if(agent_.programs(), is_unreadable);
    if (unreadable == agent_.programs().end()) {
        return {};
    }
    const bool is_certain = std::ranges::all_of(agent_.programs(), is_unreadable);
    const std::string& problem = unreadable->second.compiled.problem;
    return std::string(is_certain ? "" : "the reason is unknown, but ") +
           (!problem.empty()
                ? "a program was left to the vendor: " + problem
                : std::string(is_certain ? "" : "some of ") +
                      "the program's kernels have no debug info; build it with -g -O0");
}

std::string Misses::explain_unresolved(const gdb::Breakpoint& breakpoint) const {
    if (!agent_.was_loaded()) {
        return "gdb-offload's agent was not loaded: the program made no OpenCL or Level Zero call, "
               "or its "
               "loader did not start the agent (run `preflight`)";
    }
    if (breakpoint.locations.empty() &&
        gdb::resolves(breakpoint.spec.substr(0, breakpoint.spec.find(" if ")))) {
        return "gdb cannot evaluate its condition at that line";
    }
    const std::string file = file_in_spec(breakpoint.spec);
    if (std::string reason = explain_by_program(file, breakpoint.spec); !reason.empty()) {
        return reason;
    }
    Strings sources;
    Strings files_with_code;
    for (const auto& [id, program] : agent_.programs()) {
        const Manifest& manifest = program.compiled.manifest;
        if (manifest.optimised && names_any(manifest.files, file)) {
            return "that line has no code in the optimised kernels; build the program with -g -O0";
        }
        std::ranges::copy(program.compiled.sources, std::back_inserter(sources));
        std::ranges::copy(manifest.files, std::back_inserter(files_with_code));
    }
    if (is_host_copy(breakpoint)) {
        return "the host did not stop at that line, and a kernel that holds it was never launched";
    }
    if (agent_.kernels().empty()) {
        return "the program built no kernels, so its kernel was never launched";
    }
    if (file.empty()) {
        return "no kernel or function has that name; the kernels are " + names_of(agent_.kernels());
    }
    if (names_any(files_with_code, file)) {
        return no_code_at_line;
    }
    return fmt::format(
        "no kernel was built from the text of {}. The kernels came from {}. If the file is "
        "elsewhere, name its directory with --source-dir",
        file, list_of(sources.empty() ? files_with_code : sources));
}

} // namespace offload::plugin
