#include "server/agent/page_watch/watcher.h"

#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

namespace offload::agent::page_watch {

void Watcher::report_soon(mcontext_t& machine) const {
    // A report allocates, which is unsafe inside malloc. Under gdb, the stop is worth that risk.
    if (!is_in_c_library(pc_of(machine)) || debugger::state().attached_pid != 0) {
        divert(machine, report);
    }
}

} // namespace offload::agent::page_watch
