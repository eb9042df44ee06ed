#include "gdb-plugin/executor/stepping/focus.h"

#include "gdb-plugin/executor/stepping/backtrace.h"
#include "gdb-plugin/gdb/skipped_frames.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

namespace {

/// Whether gdb has set this breakpoint to notice when a watched variable's frame returns.
bool ends_scope(const gdb::Trap& trap) {
    return trap.enabled && trap.type == "watchpoint scope";
}

bool is_users_breakpoint(const gdb::Trap& trap) {
    return trap.enabled && trap.number > 0 && trap.type == "breakpoint";
}

} // namespace

bool is_step_trap(const gdb::Trap& trap) {
    return trap.enabled &&
           contains(Strings{"step resume", "high-priority step resume", "finish", "until"},
                    trap.type);
}

void Focus::on_stop(const gdb::Stop& stop) {
    stopped_ = true;
    enable_again();
    agent_.set_focus(agent_.work_item() ? agent_.state().item : 0);
    const bool returned = host_return_ && stop.breakpoints.size() == 1 &&
                          stop.breakpoints[0] == host_return_->number();
    host_return_.reset();
    if (returned) {
        gdb::show_frame(0);
    }
}

void Focus::on_resume() {
    if (!std::exchange(stopped_, false)) {
        return;
    }
    if (gdb::is_on("breakpoint always-inserted") || gdb::is_on("non-stop")) {
        lifted_.replant();
    }
    lifted_.forget();
}

void Focus::on_process_end() {
    enable_again();
    lifted_.forget();
    host_return_.reset();
}

void Focus::on_item_waits() {
    const std::vector<gdb::Trap> traps = gdb::traps();
    const bool stepping = std::ranges::any_of(traps, is_step_trap);
    if (!stepping && std::ranges::none_of(traps, ends_scope)) {
        agent_.set_focus(0);
        return;
    }
    std::set<uint64_t> addresses;
    for (const gdb::Trap& trap : traps) {
        if (agent_.is_kernel_code(trap.address) &&
            (ends_scope(trap) || is_step_trap(trap) || (stepping && is_users_breakpoint(trap)))) {
            addresses.insert(trap.address);
        }
    }
    lifted_.lift(addresses);
    // Watchpoints and hardware breakpoints are in the processor's debug registers, so we cannot
    // lift them and have to ask gdb to disable them.
    for (const gdb::Breakpoint& breakpoint :
         stepping ? gdb::breakpoints() : std::vector<gdb::Breakpoint>()) {
        using Kind = gdb::Breakpoint::Kind;
        if (breakpoint.enabled &&
            (breakpoint.kind == Kind::watch || breakpoint.kind == Kind::hardware_code)) {
            gdb::set_enabled(breakpoint.number, false);
            disabled_.push_back(breakpoint.number);
        }
    }
}

void Focus::on_item_resumes() {
    lifted_.replant();
    enable_again();
}

void Focus::enable_again() {
    for (const int number : std::exchange(disabled_, {})) {
        gdb::set_enabled(number, true);
    }
}

void Focus::on_item_ends() {
    agent_.set_focus(0);
    const std::vector<gdb::Trap> traps = gdb::traps();
    const std::string name =
        "Work-item " + format_id(agent_.work_item().value_or(WorkItem{}).global_id);
    if (std::ranges::any_of(traps, is_step_trap)) {
        gdb::print(name + " has finished.\n");
        // The next work-item reuses the stack, so gdb would mistake its frames for this one's and
        // end the step there.
        std::set<uint64_t> addresses;
        for (const gdb::Trap& trap : traps) {
            if (is_step_trap(trap) && agent_.is_kernel_code(trap.address)) {
                addresses.insert(trap.address);
            }
        }
        for (const gdb::Trap& trap : traps) {
            if (trap.enabled && trap.number > 0) {
                addresses.erase(trap.address);
            }
        }
        lifted_.lift(addresses);
        return_to_host();
    }
    delete_watchpoints(traps, name);
}

void Focus::delete_watchpoints(const std::vector<gdb::Trap>& traps, const std::string& owner) {
    // gdb lists a watchpoint right after the breakpoint that ends its scope.
    bool in_kernel_scope = false;
    for (const gdb::Trap& trap : traps) {
        if (trap.number <= 0) {
            in_kernel_scope =
                trap.type == "watchpoint scope" &&
                (agent_.is_kernel_code(trap.address) || gdb::follows_skipped_frames(trap.address) ||
                 (in_kernel_scope && trap.address == 0));
        } else if (std::exchange(in_kernel_scope, false)) {
            gdb::delete_breakpoint(trap.number);
            gdb::print(owner + " has left its kernel, so watchpoint " +
                       std::to_string(trap.number) + " is deleted.\n");
        }
    }
}

void Focus::return_to_host() {
    const auto caller = gdb::find_frame([&](const gdb::Frame& frame) {
        return !is_runtime_frame(frame) && !agent_.is_kernel_code(frame.pc);
    });
    if (caller) {
        host_return_.emplace(caller->pc, [sp = gdb::read_register("sp", caller->level)] {
            return gdb::read_register("sp") == sp;
        });
    }
}

} // namespace offload::plugin
