#include "gdb-plugin/executor/travel/reverse.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

struct ReverseCommand {
    const char* forward;
    Errand::Goal goal;
    const char* help;
};

constexpr std::array<ReverseCommand, 4> reverse_commands{{
    {"step", Errand::Goal::step,
     "Go back to the start of the previous line, into calls.\nUsage: reverse-step [N]"},
    {"next", Errand::Goal::next,
     "Go back to the start of the previous line, over calls.\nUsage: reverse-next [N]"},
    {"finish", Errand::Goal::finish,
     "Go back to the line that called the selected frame's function.\nUsage: reverse-finish"},
    {"continue", Errand::Goal::hit,
     "Go back to the previous breakpoint or watched write, in any work-item.\n"
     "Usage: reverse-continue [N]"},
}};

/// gdb's own command has been replaced, and this is all that it did.
void run_gdbs_command_backwards(const std::string& command) {
    try {
        gdb::execute("set exec-direction reverse");
    } catch (const Error&) {
        throw Error(gdb::process_id() == 0
                        ? "The program is not being run."
                        : "The program is not stopped in a kernel that the executor runs. Other "
                          "code can go backwards only after `record`.");
    }
    try {
        gdb::execute(command);
    } catch (const std::exception&) {
        gdb::execute("set exec-direction forward");
        throw;
    }
    gdb::execute("set exec-direction forward");
}

uint64_t repeat_count(const ReverseCommand& command, const std::string& argument) {
    if (argument.empty()) {
        return 1;
    }
    if (command.goal == Errand::Goal::finish) {
        throw Error("reverse-finish takes no argument.");
    }
    const std::optional<uint64_t> count = gdb::evaluate(argument);
    if (!count || static_cast<int64_t>(*count) < 1) {
        throw Error("\"" + argument + "\" is not a count.");
    }
    return *count;
}

void require_caller(const Agent& agent) {
    const int selected = gdb::selected_level();
    size_t frames = 0;
    if (!gdb::find_frame([&](const gdb::Frame& frame) {
            frames += frame.level >= selected && is_user_line(agent, frame.pc, frame.place) ? 1 : 0;
            return frames == 2;
        })) {
        throw Error("\"reverse-finish\" is not meaningful in a kernel's outermost frame. "
                    "`reverse-continue` goes back to the start of the launch.");
    }
}

} // namespace

bool explain_mishap(const Arrival& arrival) {
    if (arrival.reason == Arrival::Reason::lost) {
        gdb::say("the launch went another way when it ran again, so that moment was not found. It "
                 "may read memory that the host changes or that was never written, or you may have "
                 "used `jump` or `return`. What you see from here on is the new run.");
    } else if (arrival.reason == Arrival::Reason::cancelled) {
        gdb::say("interrupted on the way, at an earlier moment of the launch.");
    }
    return arrival.reason == Arrival::Reason::lost || arrival.reason == Arrival::Reason::cancelled;
}

std::string explain_beginning(const Timeline& timeline) {
    switch (timeline.get(&TimelineState::beginning)) {
    case TimelineState::Beginning::after_fast_groups:
        return "Earlier work-groups ran as optimised code, which cannot be undone. A breakpoint "
               "with a condition, in place of `offload break`, keeps the whole launch.";
    case TimelineState::Beginning::after_too_much:
        return "Earlier work-groups overwrote more memory than can be kept.";
    default:
        return "";
    }
}

Reverse::Reverse(Agent& agent, Travel& travel) : agent_(agent), travel_(travel), watched_(agent) {
    for (const ReverseCommand& command : reverse_commands) {
        gdb::add_command({std::string("reverse-") + command.forward,
                          std::string(command.help) +
                              "\nIn a kernel this needs no `record`, and stays within the launch."},
                         [this, &command](const std::string& argument) {
                             if (!agent_.work_item()) {
                                 return run_gdbs_command_backwards(command.forward +
                                                                   (" " + argument));
                             }
                             for (uint64_t left = repeat_count(command, argument);
                                  left > 0 && agent_.work_item() && go_back(command.goal); --left) {
                             }
                         });
    }
    // gdb would record each instruction of the other work-items and of the runtime, for minutes.
    gdb::before_command("target record-full", [&agent] {
        if (agent.work_item()) {
            throw Error("A kernel needs no `record`: reverse-step, reverse-next, reverse-continue "
                        "and reverse-finish work without it.");
        }
    });
}

void Reverse::explain_start(const Arrival& arrival) const {
    const Timeline timeline = travel_.timeline();
    const std::string why = explain_beginning(timeline);
    gdb::print("\nNo more reverse-execution history.\n");
    if (arrival.reason == Arrival::Reason::start ||
        agent_.state().item == timeline.get(&TimelineState::first_item)) {
        gdb::print(why.empty() ? "This is the start of the launch.\n" : why + "\n");
    } else {
        gdb::print(fmt::format("This is the start of work-item {}. `reverse-continue` goes on into "
                               "earlier ones, as far as the start of the launch.\n",
                               format_id(agent_.work_item()->global_id)));
    }
}

bool Reverse::go_back(Errand::Goal goal) {
    using Reason = Arrival::Reason;
    Errand errand = travel_.plan(goal);
    if (goal == Errand::Goal::finish) {
        require_caller(agent_);
    }
    const Timeline timeline = travel_.timeline();
    while (true) {
        errand.breakpoint_count = errand.watch_count = 0;
        StopPoints stop_points(agent_, timeline, watched_, errand);
        const std::optional<Arrival> arrival = travel_.go(errand);
        stop_points.restore_watchpoints();
        if (!arrival) {
            return goal == Errand::Goal::hit;
        }
        if (arrival->reason == Reason::watchpoint &&
            !stop_points.show_watchpoint(arrival->number)) {
            // A step is over if the write was in the very line that it was going to.
            if (goal == Errand::Goal::hit ||
                (goal != Errand::Goal::step &&
                 travel_.plan(goal).frame.depth + (goal == Errand::Goal::finish ? 1 : 0) >
                     errand.frame.depth)) {
                continue;
            }
        }
        if (arrival->reason == Reason::start || arrival->reason == Reason::nothing) {
            explain_start(*arrival);
        }
        if (arrival->reason == Reason::breakpoint) {
            gdb::print(fmt::format("\nBreakpoint {}, ", arrival->number));
        }
        explain_mishap(*arrival);
        travel_.show_stop(arrival->reason == Reason::breakpoint);
        return arrival->reason == Reason::line ||
               (goal == Errand::Goal::hit &&
                (arrival->reason == Reason::watchpoint || arrival->reason == Reason::breakpoint));
    }
}

} // namespace offload::plugin
