#include "gdb-plugin/guard/pending.h"

#include "gdb-plugin/gdb/breakpoints.h"

namespace offload::plugin {

void Pending::note_changed(int number) {
    const std::optional<gdb::Breakpoint> breakpoint = gdb::find_breakpoint(number);
    if (!breakpoint || !breakpoint->is_code() || !breakpoint->is_pending()) {
        return;
    }
    if (breakpoint->enabled) {
        at_risk_.insert(number);
    } else {
        at_risk_.erase(number);
    }
}

void Pending::restore(bool all) {
    for (const int number : std::set(at_risk_)) {
        const std::optional<gdb::Breakpoint> breakpoint = gdb::find_breakpoint(number);
        const bool settled = !breakpoint || !breakpoint->is_pending();
        if (breakpoint && !breakpoint->enabled && (settled || all)) {
            gdb::set_enabled(number, true);
        }
        if (settled) {
            at_risk_.erase(number);
        }
    }
}

} // namespace offload::plugin
