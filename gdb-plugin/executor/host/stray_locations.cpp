#include "gdb-plugin/executor/host/stray_locations.h"

#include "gdb-plugin/executor/state/fast_copy.h"
#include "gdb-plugin/logic/condition.h"
#include "gdb-plugin/logic/location.h"
#include "server/base/files.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>
#include <utility>

namespace offload::plugin {

namespace {

bool was_moved(const gdb::Breakpoint& breakpoint, const gdb::Location& location) {
    const std::optional<uint64_t> line = line_in_spec(breakpoint.spec);
    return line && std::cmp_less(*line, location.place.line);
}

/// After a process has ended, gdb keeps its locations for a while, but no longer knows their
/// library.
bool is_or_was_in_module(uint64_t address) {
    static std::set<uint64_t> seen;
    if (is_module(gdb::library_at(address))) {
        seen.insert(address);
    }
    return seen.contains(address);
}

void disable_strays_now() {
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        for (const gdb::Location& location : breakpoint.locations) {
            if (location.enabled && is_stray_location(breakpoint, location)) {
                gdb::set_location_enabled(breakpoint.number, location.address, false);
            }
        }
    }
}

} // namespace

bool is_stray_location(const gdb::Breakpoint& breakpoint, const gdb::Location& location) {
    const bool names_item = item_in_condition(breakpoint.condition).has_value();
    if ((!names_item && !was_moved(breakpoint, location)) ||
        is_or_was_in_module(location.address)) {
        return false;
    }
    return names_item || begins_in_raw_string(try_read_file(location.place.file).value_or(""),
                                              *line_in_spec(breakpoint.spec));
}

void disable_stray_locations(Loader& loader) {
    gdb::on_resume([] { gdb::with_program_selected(disable_strays_now); });
    loader.listen({.changed = disable_strays_now});
    gdb::on_breakpoint_created([](int number) {
        const gdb::Breakpoint created = gdb::find_breakpoint(number).value_or(gdb::Breakpoint{});
        if (std::ranges::any_of(created.locations, [&](const gdb::Location& location) {
                return was_moved(created, location) && is_stray_location(created, location);
            })) {
            gdb::say(fmt::format("breakpoint {} waits for a kernel with line {}, and will not stop "
                                 "in the host's code.",
                                 number, *line_in_spec(created.spec)));
        }
    });
}

} // namespace offload::plugin
