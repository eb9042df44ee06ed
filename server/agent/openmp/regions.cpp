#include "server/agent/openmp/regions.h"

#include "server/agent/host_model/leaks.h"
#include "server/agent/openmp/checks/device.h"
#include "server/agent/openmp/checks/host.h"
#include "server/agent/openmp/checks/lost_scalars.h"
#include "server/agent/openmp/checks/mappings.h"
#include "server/agent/openmp/checks/shared_reads.h"
#include "server/agent/openmp/next.h"
#include "server/agent/session/analysis.h"
#include "server/agent/session/choice.h"
#include "server/agent/session/debugger.h"
#include "server/agent/session/hand_over.h"
#include "server/agent/session/log.h"

#include <atomic>
#include <dlfcn.h>
#include <unistd.h>

namespace offload::agent::openmp {

namespace {

std::string describe_launch(const Directive& region) {
    Strings clauses;
    for (const Clause& clause : region.clauses) {
        if (!clause.name.empty() || clause.size != 0) {
            clauses.push_back(clause.type() + ": " +
                              (clause.name.empty() ? "" : clause.name + " of ") +
                              count_of(clause.size, "byte"));
        }
    }
    return region.name + "(" + join(clauses, ", ") + ") at " + describe(region.place) + ", on " +
           (region.device == no_device ? "the host" : "device " + std::to_string(region.device));
}

void conclude_regions(bool clean) {
    if (is_checked()) {
        unwatch_host();
        if (clean) {
            mappings().lock()->report_leaks();
        }
    }
}

bool start_watching_regions() {
    if (debugger::run_directory().empty()) {
        return false;
    }
    ask_for_debugger();
    if (analysis().collects() && open_log()) {
        debugger::divert_remarks(note);
        look_for_leaks_at_exit(conclude_regions);
    }
    debugger::state().openmp = reinterpret_cast<uintptr_t>(&shown_to_gdb());
    return debugger::attached() || is_analysed();
}

std::string why_mappings_are_unseen() {
    const uint64_t version = runtime_version();
    if (version != 0 && version < llvm_versions::oldest_checked) {
        return "LLVM " + std::to_string(version) +
               "'s libomptarget does not report its mappings; " + llvm_versions::fix;
    }
    return "the runtime does not report its mappings; unset OMP_TOOL, and install libomp-" +
           (version != 0 ? std::to_string(version) + "-dev" : "dev");
}

/// Notes which of the requested checks this run cannot make. If it can make none of them, returns
/// the reason, and otherwise an empty string.
std::string why_nothing_is_checked(const Directive& region) {
    if (analysis().traces) {
        return "access patterns are collected for OpenCL and SYCL only";
    }
    const bool sanitized =
        dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr && region.device != no_device;
    const std::string build = region.device == no_device
                                  ? "that takes clang's -fsanitize=thread"
                                  : "build with -fsanitize=thread -shared-libsan";
    if (!sanitized && analysis().checks == Checks::races) {
        return "races cannot be found in this build; " + build;
    }
    if (!sees_mappings && includes(analysis().checks, Checks::memory)) {
        std::string why =
            sanitized
                ? "mappings cannot be checked in a ThreadSanitizer build; check a plain one too"
                : why_mappings_are_unseen();
        if (!sanitized || !looks_for(FindingKind::data_race)) {
            return why;
        }
        note(why + ".");
    }
    if (!sanitized && looks_for(FindingKind::data_race)) {
        note("target regions were not checked for races; " + build + ".");
    }
    if (!analysis().selections.empty() || analysis().sample_groups != 0) {
        note("--select and --sample-groups do not apply to target regions.");
    }
    return {};
}

bool choose(const Directive& region) {
    const Choice choice = choose_launch(region.name, nullptr);
    const std::string obstacle = choice == Choice::selected ? why_nothing_is_checked(region) : "";
    if (choice != Choice::selected || !obstacle.empty()) {
        count_unanalysed(choice, region.name, obstacle);
        return false;
    }
    Counters& counts = counters();
    ++counts.checked;
    counts.kernel = FixedText<sizeof counts.kernel>(region.name).letters;
    counts.groups_done = 0;
    counts.groups = 1;
    return true;
}

} // namespace

std::atomic<bool> sees_mappings = true;

bool is_watched() {
    static const bool watched = start_watching_regions();
    return watched;
}

bool is_checked() {
    return is_watched() && sees_mappings && is_analysed() &&
           includes(analysis().checks, Checks::memory);
}

void announce(Directive& region) {
    OpenMpState& state = shown_to_gdb();
    region.number = ++std::atomic_ref(state.launches);
    if (!debugger::attached()) {
        return;
    }
    const std::string description = describe_launch(region);
    state.history.at(region.number % state.history.size()) = {
        false,       gettid(),    region.device,     region.place.line, region.return_address,
        region.code, region.name, region.place.file, description};
    debugger::notify_once(RegionLaunched{region.name, region.place});
    if (debugger::catches(Catch::launch)) {
        debugger::tell_catchpoints(Catch::launch, region.name + "\nlaunch " +
                                                      std::to_string(region.number) + ", " +
                                                      description);
    }
}

void report_fall_back(const Directive& region, const std::string& reason) {
    if (is_analysed()) {
        count_unanalysed(choose_launch(region.name, nullptr), region.name,
                         "it fell back to the host: " + reason);
    }
    debugger::notify_once(
        Remark{"region " + region.name + " (" + describe(region.place) +
               ") falls back to the host, where mapping bugs do not show: " + reason + "."});
}

RunningRegion::RunningRegion(const Directive& region)
    : region_(region),
      record_(shown_to_gdb().history.at(region.number % shown_to_gdb().history.size())) {
    enter_team({});
    record_.running = true;
    // Any thread tells gdb, because one of the runtime's threads launches a region with `nowait`,
    // and not the thread that the user is stepping.
    if (debugger::state().stepping_thread != 0) {
        debugger::signal(Signal::stepped_into_region, region.number);
    }
    checked_ = is_analysed() && choose(region);
    // gdb shows a crash by itself.
    if (is_analysed() && !debugger::attached()) {
        crashes_.emplace(region);
    }
    if (!is_checked()) {
        return;
    }
    mappings().lock()->begin_region(region);
    if (checked_) {
        track([&] { check_lost_scalars(region); });
        (region.device != no_device ? watch_device : watch_shared_reads)(region);
    }
}

RunningRegion::~RunningRegion() {
    record_.running = false;
    leave_team();
    track([&] {
        if (is_checked()) {
            const bool saw_reads = unwatch_shared_reads();
            unwatch_device();
            mappings().lock()->end_region(region_, checked_, saw_reads);
        }
    });
    if (checked_) {
        counters().groups = 0;
    }
}

} // namespace offload::agent::openmp
