#include "gdb-plugin/executor/reports/interrupt.h"

#include "gdb-plugin/executor/group/items.h"
#include "gdb-plugin/executor/reports/quiet_thread.h"
#include "gdb-plugin/executor/state/fast_copy.h"
#include "gdb-plugin/executor/stepping/step_in.h"
#include "server/base/files.h"

#include <algorithm>
#include <condition_variable>
#include <fmt/core.h>

namespace offload::plugin {

namespace {

constexpr std::chrono::seconds time_to_reach_a_line(2);

bool has_groups_to_start(const DebuggerState& state, const WorkItemIds& ids) {
    const auto early = std::count_if(state.early_groups.begin(),
                                     state.early_groups.begin() + state.early_group_count,
                                     [&](uint64_t group) { return group >= state.next_group; });
    return state.next_group + early < ids.group_count[0] * ids.group_count[1] * ids.group_count[2];
}

/// In non-stop mode, `interrupt` reports no signal. Nothing else stops in a fast copy without one.
bool is_interrupt(const gdb::Stop& stop, const Agent& agent) {
    return stop.signal == "SIGINT" || (stop.signal.empty() && stop.breakpoints.empty() &&
                                       gdb::is_on("non-stop") && fast_copy_frame(agent));
}

} // namespace

bool Interrupt::on_stop(const gdb::Stop& stop) {
    const bool has_run_on = !arrivals_.empty();
    const bool arrived = std::ranges::any_of(arrivals_, [&](const gdb::Hook& hook) {
        return stop.breakpoints.size() == 1 && stop.breakpoints[0] == hook.number();
    });
    alarm_ = {};
    arrivals_.clear();
    if (arrived) {
        gdb::show_frame(0);
    }
    const int thread = agent_.state().thread;
    if (thread == 0 || !is_interrupt(stop, agent_)) {
        return false;
    }
    const int interrupted = gdb::thread_id();
    gdb::select_thread(thread);
    const bool needs_no_help =
        gdb::thread_is_running() || agent_.is_kernel_code(gdb::read_register("pc"));
    if (const auto lines = needs_no_help || has_run_on ? std::set<uint64_t>() : lines_ahead();
        !lines.empty()) {
        run_to(lines);
        return true;
    }
    if (needs_no_help || current_user_frame(agent_)) {
        // The caller shows the kernel's line when it changes the thread itself.
        gdb::select_thread(interrupted);
    } else {
        describe_place();
    }
    return false;
}

/// Returns addresses of which the launch is sure to reach one, unless it never ends.
std::set<uint64_t> Interrupt::lines_ahead() const {
    const DebuggerState state = agent_.state();
    std::set<uint64_t> addresses;
    try {
        for (const Item& item : read_items(agent_)) {
            if (item.has_frames() && !item.is_current) {
                addresses.insert(user_frame(agent_, item).pc);
            }
        }
        std::erase_if(addresses, [&](uint64_t address) { return !agent_.is_kernel_code(address); });
    } catch (const Error&) {
        // The group runs in the fast copy, or has not been set up yet.
        addresses.clear();
    }
    if (const std::optional<gdb::Frame> caller = current_user_frame(agent_)) {
        addresses.insert(caller->pc);
    }
    const auto first = first_stop_in(agent_.kernel(state.program, state.kernel));
    if (first && (!addresses.empty() || has_groups_to_start(state, agent_.ids()))) {
        addresses.insert(*first);
    }
    return addresses;
}

void Interrupt::run_to(const std::set<uint64_t>& addresses) {
    gdb::say(fast_copy_frame(agent_)
                 ? "this work-group runs as optimised code, so the program goes on to the next one."
                 : "the program goes on until it is back on a line of the kernel.");
    for (const uint64_t address : addresses) {
        arrivals_.emplace_back(address, [] { return true; });
    }
    alarm_ = start_quiet_thread(
        [process = gdb::process_id(), thread = gdb::thread_id()](const std::stop_token& cancelled) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, cancelled, time_to_reach_a_line,
                                                   [] { return false; });
            if (!cancelled.stop_requested()) {
                tgkill(process, thread, SIGINT);
            }
        });
    gdb::execute("continue");
    alarm_ = {};
    arrivals_.clear();
}

void Interrupt::on_resume() {
    if (const DebuggerState state = arrivals_.empty() ? DebuggerState{} : agent_.state();
        state.thread != 0) {
        agent_.take_over(agent_.kernel(state.program, state.kernel));
    }
}

void Interrupt::describe_place() const {
    const std::optional<gdb::Frame> frame = fast_copy_frame(agent_);
    const std::optional<gdb::Place> loop = frame ? loop_in_fast_copy(*frame) : std::nullopt;
    const WorkItem item = *agent_.work_item();
    if (!loop) {
        return gdb::say(fmt::format("kernel {} is running work-group {}, but its line is unknown.",
                                    item.kernel, format_id(item.group_id)));
    }
    const std::string place =
        fmt::format("{}:{}", Path(loop->file).filename().string(), loop->line);
    gdb::say(fmt::format("work-item {} is in the loop at {}. It runs as optimised code, so to see "
                         "its variables, run again with: offload break {} item {},{},{}",
                         format_id(item.global_id), place, place, item.global_id[0],
                         item.global_id[1], item.global_id[2]));
}

bool Interrupt::hides_item() const {
    const std::optional<gdb::Frame> frame = fast_copy_frame(agent_);
    return frame && !loop_in_fast_copy(*frame);
}

} // namespace offload::plugin
