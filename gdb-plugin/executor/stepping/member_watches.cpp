#include "gdb-plugin/executor/stepping/member_watches.h"

#include "gdb-plugin/gdb/expressions.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

/// gdb lists a watchpoint that is tied to a frame right after the breakpoint that ends its scope.
bool is_tied_to_frame(int number) {
    const std::vector<gdb::Trap> traps = gdb::traps();
    const auto own = std::ranges::find(traps, number, &gdb::Trap::number);
    return own != traps.begin() && own != traps.end() && (own - 1)->type == "watchpoint scope";
}

bool depends_on_this(const std::string& expression) {
    return std::ranges::any_of(
        split(expression, " ()[]*&|^~!=<>+-/%?:,."), [](const std::string& name) {
            return name == "this" || (!gdb::is_variable(name) && gdb::inspect("this->" + name));
        });
}

void repair_watch(int number) {
    const std::optional<gdb::Breakpoint> watch = gdb::find_breakpoint(number);
    if (!watch || watch->spec.starts_with('-') || gdb::thread_is_running() ||
        is_tied_to_frame(number) || !depends_on_this(watch->spec)) {
        return;
    }
    const gdb::Settings settings = gdb::settings_of(number);
    gdb::delete_breakpoint(number);
    if (!gdb::inspect(watch->spec).value_or(gdb::Inspected{}).address) {
        return gdb::say(fmt::format("watchpoint {} is deleted, because gdb cannot watch an "
                                    "expression of members here. Use: watch MEMBER if CONDITION",
                                    number));
    }
    const int replacement = gdb::create_breakpoint("-location " + watch->spec, settings);
    gdb::say(fmt::format("gdb cannot watch a member by its name here, so watchpoint {} is now "
                         "number {} (-location {}).",
                         number, replacement, watch->spec));
}

} // namespace

void repair_member_watches(const Agent& agent) {
    const auto fresh = std::make_shared<std::vector<int>>();
    const auto repair = [fresh] { std::ranges::for_each(std::exchange(*fresh, {}), repair_watch); };
    // A watchpoint cannot be deleted while gdb is creating it. MI runs no command's hook, but does
    // become idle.
    gdb::on_breakpoint_created([&agent, fresh, repair](int number) {
        const gdb::Breakpoint created = gdb::find_breakpoint(number).value_or(gdb::Breakpoint{});
        if (created.kind == gdb::Breakpoint::Kind::watch && agent.work_item()) {
            fresh->push_back(number);
            gdb::run_later(repair);
        }
    });
    for (const char* command : {"watch", "rwatch", "awatch"}) {
        gdb::after_command(command, repair);
    }
}

} // namespace offload::plugin
