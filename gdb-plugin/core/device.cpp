#include "gdb-plugin/core/device.h"

#include <fmt/core.h>

namespace offload::plugin {

void report_misses(const std::function<std::string(const gdb::Breakpoint&)>& explain) {
    for (const gdb::Breakpoint& breakpoint : gdb::breakpoints()) {
        const bool could_stop = breakpoint.is_code() && breakpoint.enabled && !breakpoint.scripted;
        if (const std::string reason = could_stop ? explain(breakpoint) : ""; !reason.empty()) {
            gdb::say(fmt::format("breakpoint {} ({}) never stopped: {}.", breakpoint.number,
                                 breakpoint.spec, reason));
        }
    }
}

} // namespace offload::plugin
