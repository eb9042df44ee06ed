#include "gdb-plugin/executor/reports/misses.h"

#include "gdb-plugin/executor/host/sycl.h"
#include "gdb-plugin/executor/state/regions.h"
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

} // namespace

void Misses::start_run() {
    stopped_.clear();
    seen_.clear();
    usable_.clear();
    set_late_.clear();
    reached_.clear();
    for (const Path& file : list_directory(run_directory_)) {
        if (file.filename().string().starts_with(run_file::agent_prefix)) {
            std::filesystem::remove(file);
        }
    }
}

void Misses::note_stop(const gdb::Stop& stop) {
    // We read the hit counts now, since gdb clears them when it starts another inferior.
    for (const int number : stop.breakpoints) {
        if (const auto breakpoint = gdb::find_breakpoint(number);
            breakpoint && breakpoint->hits > 0) {
            stopped_.insert(number);
        }
    }
}

bool Misses::has_stopped(const gdb::Breakpoint& breakpoint) const {
    return stopped_.contains(breakpoint.number);
}

void Misses::watch(const std::vector<gdb::Breakpoint>& breakpoints,
                   const std::vector<gdb::Trap>& traps) {
    for (const gdb::Trap& trap : traps) {
        if (trap.location_enabled && agent_.is_kernel_code(trap.address)) {
            usable_.insert(trap.number);
        }
    }
    for (const gdb::Breakpoint& breakpoint : breakpoints) {
        const bool fresh = breakpoint.enabled && seen_.insert(breakpoint.number).second;
        for (const gdb::Location& location : breakpoint.locations) {
            const uint64_t address = location.address;
            const Kernels kernels = agent_.kernels_reaching(address);
            if (fresh && std::ranges::any_of(kernels, &KernelRecord::launched)) {
                set_late_.insert(breakpoint.number);
            }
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
    // SYCL also compiles each kernel for the host, and that copy never runs.
    const bool host_copy = is_sycl_program() && std::ranges::any_of(locations, [](const auto& at) {
                               return contains(at.place.function, "operator()");
                           });
    if (!locations.empty() && !host_copy) {
        return {};
    }
    std::string elsewhere = explain_other_processes();
    if (!elsewhere.empty() && !agent_.was_loaded()) {
        return elsewhere;
    }
    return explain_unresolved(breakpoint) + (elsewhere.empty() ? "" : "; and " + elsewhere);
}

std::string Misses::explain_in_kernel(const gdb::Breakpoint& breakpoint) const {
    Kernels kernels;
    bool reached = false;
    for (const gdb::Location& location : breakpoint.locations) {
        std::ranges::copy(agent_.kernels_reaching(location.address), std::back_inserter(kernels));
        reached |= reached_.contains(location.address);
    }
    if (kernels.empty()) {
        return "no kernel calls the function that it is in";
    }
    if (std::ranges::all_of(kernels, [](auto* record) { return record->program->rejected; })) {
        return "its program failed to build";
    }
    if (!usable_.contains(breakpoint.number)) {
        return breakpoint.condition.empty() ? "its locations in the kernel are disabled"
                                            : "gdb cannot evaluate its condition in the kernel";
    }
    if (breakpoint.hits > 0) {
        return fmt::format("its ignore count took up all {} hits", breakpoint.hits);
    }
    if (const auto declined =
            std::ranges::find_if(kernels, [](auto* record) { return !record->declined.empty(); });
        declined != kernels.end()) {
        return fmt::format("the launch of {} was left to the vendor, because {}",
                           (*declined)->kernel->display_name, (*declined)->declined);
    }
    if (std::ranges::none_of(kernels, &KernelRecord::launched)) {
        return fmt::format("kernel {} was never launched", names_of(kernels));
    }
    if (std::ranges::none_of(kernels, &KernelRecord::taken_over)) {
        return fmt::format("kernel {} was never launched after the breakpoint was set",
                           names_of(kernels));
    }
    if (reached) {
        return fmt::format("its condition was never true ({})", breakpoint.condition);
    }
    return fmt::format("kernel {} ran, but no work-item reached that line{}", names_of(kernels),
                       set_late_.contains(breakpoint.number) ? " after the breakpoint was set"
                                                             : "");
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
    return "no thread reached that line" +
           (breakpoint.condition.empty() ? "" : " with " + breakpoint.condition);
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
                               list_of(names) + ". Choose one with --executable-of-interest";
}

/// Returns the reason if it has to do with a program that holds the file or kernel that `spec`
/// names. Otherwise returns an empty string.
std::string Misses::explain_by_program(const std::string& file, const std::string& spec) const {
    for (const auto& [id, program] : agent_.programs()) {
        const CompileReply& compiled = program.compiled;
        const bool named =
            file.empty()
                ? std::ranges::count(compiled.manifest.kernels, split(spec).at(0),
                                     &Kernel::display_name) > 0
                : names_any(compiled.sources, file) || names_any(compiled.manifest.includes, file);
        if (named && program.rejected) {
            return "its program failed to build";
        }
        if (named && !compiled.problem.empty()) {
            return "its program was left to the vendor: " + compiled.problem;
        }
        if (named && !file.empty()) {
            return "that line has no code";
        }
    }
    // If we do not know a program's sources, the file may be one of them.
    for (const auto& [id, program] : agent_.programs()) {
        const CompileReply& compiled = program.compiled;
        if (compiled.sources.empty() && !compiled.problem.empty()) {
            return "a program was left to the vendor: " + compiled.problem;
        }
        if (compiled.sources.empty() && !compiled.manifest.has_debug_info) {
            return "the program's kernels have no debug info; build it with -g -O0";
        }
    }
    return {};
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
    if (!breakpoint.locations.empty()) {
        return "the host did not reach that line, and a kernel that holds it was never launched";
    }
    if (agent_.kernels().empty()) {
        return "the program built no kernels, so its kernel was never launched";
    }
    if (file.empty()) {
        return "no kernel or function has that name; the kernels are " + names_of(agent_.kernels());
    }
    if (names_any(files_with_code, file)) {
        return "that line has no code";
    }
    return fmt::format(
        "no kernel was built from the text of {}. The kernels came from {}. If the file is "
        "elsewhere, name its directory with --source-dir",
        file, list_of(sources.empty() ? files_with_code : sources));
}

} // namespace offload::plugin
