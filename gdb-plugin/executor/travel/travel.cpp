#include "gdb-plugin/executor/travel/travel.h"

#include "gdb-plugin/core/variables.h"
#include "gdb-plugin/gdb/expressions.h"

#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

bool is_crash(const std::string& signal) {
    return contains(Strings{"SIGSEGV", "SIGBUS", "SIGABRT", "SIGFPE", "SIGILL"}, signal);
}

void require_past(const Timeline& timeline) {
    if (timeline.get(&TimelineState::has_past)) {
        return;
    }
    throw Error(timeline.get(&TimelineState::first_item) == 0 ||
                        timeline.get(&TimelineState::beginning) ==
                            TimelineState::Beginning::after_fast_groups
                    ? "This work-group runs as optimised code, which cannot run again. Stop at a "
                      "breakpoint first."
                    : "This work-group has overwritten more memory than can be kept, so it cannot "
                      "run again. The next one can.");
}

} // namespace

Errand Travel::plan(Errand::Goal goal) const {
    group_.require_not_applying();
    const std::optional<Timeline> timeline =
        agent_.work_item() ? Timeline::of(agent_) : std::nullopt;
    if (!timeline) {
        throw Error("The program is not stopped in a kernel.");
    }
    require_past(*timeline);
    const std::optional<gdb::Frame> innermost = current_user_frame(agent_);
    if (!innermost || timeline->ticks().empty()) {
        throw Error(timeline->ticks().empty()
                        ? "This kernel has no lines to go to. Build it with -g -O0."
                        : "No work-item is in a line of the kernel. Stop at a breakpoint first.");
    }
    const int selected = gdb::selected_level();
    const auto frame = gdb::find_frame([&](const gdb::Frame& each) {
        return each.level >= selected && is_user_line(agent_, each.pc, each.place);
    });
    const uint64_t focus = agent_.state().focus;
    return {.goal = goal,
            .item = focus != 0 ? focus : agent_.state().item,
            .frame = timeline->path_to(frame.value_or(*innermost))};
}

/// The work-group can be left from any instruction of the kernel's, but the engine or the C library
/// may be holding a lock.
void Travel::leave_library() {
    const auto caller =
        gdb::find_frame([&](const gdb::Frame& frame) { return agent_.is_kernel_code(frame.pc); });
    if (!caller || caller->level == 0) {
        return;
    }
    const gdb::Hook returned(
        caller->pc, [this, item = agent_.state().item] { return agent_.state().item == item; });
    gdb::execute("continue");
}

/// To gdb this looks like a call. It then keeps the watchpoints on the work-item's variables.
void Travel::depart() {
    const Registers now = read_registers();
    Registers call = timeline().get(&TimelineState::departure);
    // After a crash, the work-item's stack may be full.
    if (constexpr uint64_t red_zone = 128; !is_crash(last_signal_)) {
        call.sp = ((now.sp - red_zone) & ~uint64_t{15}) - sizeof(uint64_t);
        call.bp = now.bp;
        gdb::write(call.sp, now.pc);
    }
    write_registers(call);
    // The signal of a crash must not be delivered.
    gdb::execute("queue-signal 0");
}

void Travel::resume() {
    // Each stop puts the focus on the running work-item, whose waits would then be signalled.
    agent_.set_focus(0);
    gdb::execute("continue");
}

void Travel::run_until_arrival() {
    // There are two searches at most. A further crash is one that the first run did not have.
    constexpr int most_crashes = 3;
    int crashes = 0;
    depart();
    resume();
    // Each search for the way back comes up to the crash, and must be helped out.
    while (!arrival_ && agent_.state().timeline != 0 &&
           ((hook_ && !hook_is_armed_) ||
            (is_crash(last_signal_) && errand_->goal != Errand::Goal::gather &&
             ++crashes < most_crashes))) {
        hook_.reset();
        depart();
        resume();
    }
    // Anything else that stops the program ends the errand, and Ctrl-C ends it at a line.
    while (!is_shown_by_gdb_ && agent_.state().timeline != 0 && (!arrival_ || hook_is_armed_)) {
        if (!arrival_) {
            timeline().set(true, &TimelineState::errand, &Errand::is_cancelled);
            timeline().set_awake(true);
        }
        is_shown_by_gdb_ = last_signal_ != "SIGINT";
        if (!is_shown_by_gdb_) {
            resume();
        }
    }
}

std::optional<Arrival> Travel::go(Errand errand) {
    errand.has_crashed = is_crash(last_signal_);
    departed_from_ = gdb::read_register("pc");
    edits_.warn();
    group_.end_view();
    agent_.set_focus(0);
    arrival_.reset();
    hook_is_armed_ = false;
    is_shown_by_gdb_ = false;
    const auto travel = [&] {
        if (!errand.has_crashed) {
            leave_library();
        }
        const std::optional<Moment> present = group_.present();
        if (!present) {
            throw Error("No work-item is in a line of the kernel. Stop at a breakpoint first.");
        }
        const Timeline link = timeline();
        // Inside a call, the present has the address of no instruction.
        can_return_to_present_ = link.end_of(present->path) == gdb::read_register("pc");
        errand.is_new = true;
        errand.present = *present;
        errand.has_crashed |= crash_ == present;
        crash_ = errand.has_crashed ? present : crash_;
        errand.is_at_tick = link.is_at_tick(present->path);
        link.set(errand_.emplace(errand), &TimelineState::errand);
        link.set(Lockstep{}, &TimelineState::lockstep);
        tick_calls_.turn_on(link);
        run_until_arrival();
    };
    const std::unique_ptr<Travel, void (*)(Travel*)> clean_up(this, [](Travel* self) {
        self->errand_.reset();
        self->hook_.reset();
    });
    group_.quietly(travel);
    return is_shown_by_gdb_ || !agent_.work_item() ? std::nullopt : arrival_;
}

/// The engine can only stop at a tick. From there, a hook finds the very instruction.
void Travel::stop_at_present(uint64_t address) {
    hook_is_armed_ = true;
    hook_.emplace(address, [this] {
        const std::optional<Moment> now = hook_is_armed_ ? group_.present() : std::nullopt;
        const Moment& then = errand_->present;
        return now && now->item == then.item &&
               std::tie(now->laps, now->path) >= std::tie(then.laps, then.path) &&
               std::exchange(hook_is_armed_, false);
    });
}

void Travel::on_arrival() {
    using Reason = Arrival::Reason;
    if (!errand_ || arrival_) {
        return;
    }
    const Arrival arrival = timeline().get(&TimelineState::arrival);
    if (arrival.reason == Reason::departs) {
        return lift_scope_traps();
    }
    if (arrival.reason == Reason::nears_crash) {
        return agent_.is_kernel_code(departed_from_) ? stop_at_present(departed_from_) : void();
    }
    arrival_ = arrival;
    lifted_.replant();
    if (const uint32_t count = arrival_->edits_undone; count != 0) {
        gdb::say(fmt::format("{} that you made after this point {} undone.",
                             count == 1 ? "the change" : count_of(count, "change"),
                             count == 1 ? "is" : "are"));
    }
    hook_is_armed_ = true;
    if ((arrival_->reason == Reason::nothing || arrival_->reason == Reason::argument) &&
        !errand_->is_at_tick && can_return_to_present_) {
        return stop_at_present(timeline().end_of(errand_->present.path));
    }
    hook_.emplace(arrival_->address, [this] { return std::exchange(hook_is_armed_, false); });
    // gdb then counts the hit, runs the breakpoint's commands, and tells an editor of it.
    if (arrival_->reason == Reason::breakpoint &&
        gdb::settings_of(arrival_->number).ignore_count == 0) {
        is_shown_by_gdb_ = true;
        group_.end_quiet();
    }
}

void Travel::show_stop(bool names_function) const {
    const bool is_same_function =
        gdb::function_start(gdb::read_register("pc")) == gdb::function_start(departed_from_);
    gdb::execute(is_same_function && !names_function ? "with print frame-info source-line -- frame"
                                                     : "frame");
    publish(agent_.work_item());
    gdb::print(describe(agent_.work_item().value()));
}

/// gdb would delete a watchpoint when another work-item returns from the watched variable's frame.
void Travel::lift_scope_traps() {
    std::set<uint64_t> addresses;
    for (const gdb::Trap& trap : gdb::traps()) {
        if (trap.type == "watchpoint scope" && trap.address != 0) {
            addresses.insert(trap.address);
        }
    }
    if (!addresses.empty()) {
        lifted_.lift(addresses);
    }
}

void Travel::on_stop(const gdb::Stop& stop) {
    last_signal_ = stop.signal;
    lifted_.forget();
    if (!agent_.is_live() || (errand_ && !arrival_)) {
        return;
    }
    edits_.on_stop();
    if (!keeps_tick_calls_) {
        tick_calls_.turn_off();
    }
}

void Travel::on_process_end() {
    last_signal_.clear();
    crash_.reset();
    tick_calls_.forget();
    edits_.on_process_end();
}

} // namespace offload::plugin
