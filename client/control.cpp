#include "client/control.h"

#include "client/results/collector.h"
#include "client/supervisor.h"
#include "server/base/error.h"
#include "server/results/process_log.h"

#include <fmt/core.h>
#include <ranges>
#include <thread>

namespace offload::client {

namespace {

constexpr std::chrono::seconds time_to_stop(30);

Path live_run(const Path& path) {
    std::vector<Path> runs = list_runs(path);
    runs.push_back(path);
    const auto newest_first = runs | std::views::reverse;
    const auto live = std::ranges::find_if(newest_first, is_live);
    if (live == newest_first.end()) {
        throw Error("no run is going on in " + shell_quote(path) +
                    "; give --result-dir as it was given to `check` or `access`");
    }
    return *live;
}

/// A process that has not yet seen the latest directive counts as obeying it, because it will at
/// its next launch.
std::string state_of(const Path& run) {
    const Control control = read_control(run);
    if (control.directive == Directive::stop) {
        return "stopping";
    }
    const bool told = control.directive == Directive::none ? read_run(run).start_paused
                                                           : control.directive == Directive::pause;
    std::set<bool> paused;
    for (const Path& log : find_process_logs(run)) {
        const Counters counters = read_counters(log).value_or(Counters{});
        if (counters.finished == 0 && read_process_log(log).analysed) {
            paused.insert(
                counters.pause_state / 2 < control.serial ? told : counters.pause_state % 2 != 0);
        }
    }
    if (paused.size() == 2) {
        return "running, and paused in some processes";
    }
    return (paused.empty() ? told : *paused.begin()) ? "paused" : "running";
}

} // namespace

int perform(const ControlOptions& options) {
    const Path run = live_run(options.result_directory);
    if (options.directive != Directive::none) {
        give_directive(run, options.directive);
    }
    if (options.directive == Directive::stop) {
        const auto deadline = std::chrono::steady_clock::now() + time_to_stop;
        while (is_live(run) && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    }
    fmt::print("{}: {}; {}.\n", run.string(), is_live(run) ? state_of(run) : "stopped",
               progress_of(run));
    return 0;
}

} // namespace offload::client
