#include "gdb-plugin/executor/openmp/directives.h"

#include "gdb-plugin/executor/state/regions.h"
#include "server/base/files.h"

#include <algorithm>
#include <utility>

namespace offload::plugin {

void DirectiveBreakpoints::note_host_stop(const gdb::Stop& stop) {
    stop_on_host_.insert(stop.breakpoints.begin(), stop.breakpoints.end());
}

bool DirectiveBreakpoints::is_outlined_directive_line(const gdb::Place& place) const {
    return std::ranges::any_of(agent_.regions(), [&](const auto& region) {
        const auto& [name, directive] = region;
        return std::cmp_equal(place.line, directive.line) &&
               Path(place.file).filename() == Path(directive.file).filename() &&
               (is_outlined(place.function) || place.function == name);
    });
}

void DirectiveBreakpoints::disable_extra_locations() const {
    if (agent_.regions().empty()) {
        return;
    }
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        const bool on_host = stop_on_host_.contains(breakpoint.number);
        if (!on_host &&
            std::ranges::none_of(breakpoint.locations, is_entry, &gdb::Location::place)) {
            continue;
        }
        for (const gdb::Location& at : breakpoint.locations) {
            if (at.enabled && is_outlined_directive_line(at.place) &&
                (on_host || !is_entry(at.place))) {
                gdb::set_location_enabled(breakpoint.number, at.address, false);
            }
        }
    }
}

} // namespace offload::plugin
