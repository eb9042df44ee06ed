#include "gdb-plugin/executor/travel/stop_points.h"

#include "gdb-plugin/executor/conditions/gates.h"
#include "gdb-plugin/gdb/expressions.h"
#include "gdb-plugin/gdb/user_actions.h"

#include <fmt/core.h>

namespace offload::plugin {

namespace {

constexpr std::string_view location_option = "-location ";

std::optional<WatchedMemory::Watched> evaluate_watchpoint(const gdb::Breakpoint& watchpoint) {
    const std::string expression = watchpoint.spec.starts_with(location_option)
                                       ? watchpoint.spec.substr(location_option.size())
                                       : watchpoint.spec;
    const std::optional<gdb::Inspected> value = gdb::inspect(expression);
    if (!value || !value->address) {
        return std::nullopt;
    }
    return WatchedMemory::Watched{{*value->address, value->type.size},
                                  gdb::follow_value(expression)};
}

/// gdb also stops if it cannot evaluate a condition.
bool condition_holds(const std::string& condition) {
    return condition.empty() || gdb::evaluate("(" + condition + ") ? 1 : 0").value_or(1) != 0;
}

void say_ignored(const gdb::Breakpoint& breakpoint, const std::string& why) {
    gdb::say(fmt::format("{} {} cannot stop the way back: {}.",
                         breakpoint.is_code() ? "breakpoint" : "watchpoint", breakpoint.number,
                         why));
}

} // namespace

WatchedMemory::WatchedMemory(const Agent& agent) {
    gdb::on_breakpoint_created([this, &agent](int number) {
        const auto created = gdb::find_breakpoint(number);
        if (created && created->kind == gdb::Breakpoint::Kind::watch && agent.work_item()) {
            if (auto watched = evaluate_watchpoint(*created)) {
                at_creation_[number] = std::move(*watched);
            }
        }
    });
}

std::optional<WatchedMemory::Watched> WatchedMemory::find(const gdb::Breakpoint& watchpoint) const {
    const auto known = at_creation_.find(watchpoint.number);
    return known != at_creation_.end() ? known->second : evaluate_watchpoint(watchpoint);
}

StopPoints::StopPoints(const Agent& agent, const Timeline& timeline, const WatchedMemory& memory,
                       Errand& errand)
    : agent_(agent), timeline_(timeline) {
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        if (breakpoint.enabled && breakpoint.is_code() && !breakpoint.scripted) {
            add_breakpoint(breakpoint, errand);
        } else if (breakpoint.enabled && breakpoint.kind == gdb::Breakpoint::Kind::watch) {
            add_watchpoint(breakpoint, memory, errand);
        }
    }
}

void StopPoints::add_breakpoint(const gdb::Breakpoint& breakpoint, Errand& errand) {
    using Test = Errand::Breakpoint::Test;
    const MemoryExtent code = timeline_.get(&TimelineState::code);
    for (const gdb::Location& location : breakpoint.locations) {
        if (!location.enabled || location.address - code.address >= code.size) {
            continue;
        }
        // A location in the middle of a line stands for that line's start.
        const Tick* tick = timeline_.tick_before(location.address);
        if (tick == nullptr ||
            agent_.function_start(tick->address) != agent_.function_start(location.address)) {
            say_ignored(breakpoint, "it is in no line of your own code");
            continue;
        }
        if (errand.breakpoint_count == errand.breakpoints.size()) {
            return say_ignored(breakpoint, "there are too many");
        }
        const size_t index = errand.breakpoint_count++;
        errand.breakpoints[index] = {tick->stop(), breakpoint.number,
                                     breakpoint.condition.empty() ? Test::none : Test::by_gdb};
        if (!breakpoint.condition.empty()) {
            tests_.try_emplace(index, tick->stop(), [this, index, breakpoint] {
                test(index, breakpoint);
                return false;
            });
        }
    }
}

/// gdb tests a condition once, and from then on a gate does, if the condition can be compiled.
void StopPoints::test(size_t index, const gdb::Breakpoint& breakpoint) {
    if (agent_.state().timeline == 0 || !timeline_.get(&TimelineState::errand, &Errand::asks)) {
        return;
    }
    if (condition_holds(breakpoint.condition)) {
        timeline_.set(breakpoint.number, &TimelineState::errand, &Errand::held);
    }
    const std::optional<Gate> gate = tried_to_compile_.insert(index).second
                                         ? compile_gate(agent_, breakpoint.condition)
                                         : std::nullopt;
    if (gate) {
        gdb::write(agent_.state().gates + offsetof(GateTable, gates) + (index * sizeof(Gate)),
                   *gate);
        gdb::write(timeline_.address_of(&TimelineState::errand, &Errand::breakpoints) +
                       (index * sizeof(Errand::Breakpoint)) + offsetof(Errand::Breakpoint, test),
                   Errand::Breakpoint::Test::by_gate);
        tests_.at(index).disable();
    }
}

void StopPoints::add_watchpoint(const gdb::Breakpoint& watchpoint, const WatchedMemory& memory,
                                Errand& errand) {
    const std::optional<WatchedMemory::Watched> watched = memory.find(watchpoint);
    const gdb::Settings settings = gdb::settings_of(watchpoint.number);
    if (settings.command.ends_with("rwatch") || settings.command.ends_with("awatch")) {
        say_ignored(watchpoint, "only `watch` works backwards");
    } else if (!watched) {
        say_ignored(watchpoint, "its expression is not one variable or element");
    } else if (errand.watch_count == errand.watches.size()) {
        say_ignored(watchpoint, "there are too many");
    } else {
        errand.watches[errand.watch_count++] = {watchpoint.number,
                                                {watched->extent.address, watched->extent.size}};
        watches_[watchpoint.number] = {watchpoint, settings, watched->extent.address,
                                       watched->format, watched->format()};
    }
}

void StopPoints::restore_watchpoints() {
    for (const auto& [number, watch] : watches_) {
        const auto now = gdb::find_breakpoint(number) || !agent_.work_item()
                             ? std::nullopt
                             : evaluate_watchpoint(watch.watchpoint);
        if (now && now->extent.address == watch.address) {
            gdb::create_breakpoint(watch.watchpoint.spec, watch.settings);
            gdb::say(fmt::format("gdb dropped watchpoint {} on the way. It is now watchpoint {}.",
                                 number, gdb::breakpoints().back().number));
        }
    }
}

bool StopPoints::show_watchpoint(int number) const {
    const Watch& watch = watches_.at(number);
    if (!condition_holds(watch.watchpoint.condition)) {
        return false;
    }
    gdb::print(fmt::format("\nWatchpoint {}: {}\n\nOld value = {}\nNew value = {}\n", number,
                           watch.watchpoint.spec, watch.later_value, watch.format()));
    return true;
}

} // namespace offload::plugin
