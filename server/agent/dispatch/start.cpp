#include "server/agent/dispatch/start.h"

#include "server/agent/host_model/exceptions.h"
#include "server/agent/host_model/leaks.h"
#include "server/agent/host_model/sycl_buffers.h"
#include "server/agent/session/host_python.h"
#include "server/agent/session/log.h"
#include "server/agent/session/track.h"
#include "server/contracts/escapes.h"

namespace offload::agent {

bool start_adapter() {
    const bool analysed = analysis().collects() && open_log();
    const bool checked = analysed && analysis().checks != Checks::none;
    if (analysed) {
        debugger::divert_remarks(note);
    }
    if (checked) {
        report_leaks_at_exit();
        trace_uncaught_exceptions();
        python::follow_scripts();
        follow_sycl_buffers();
    }
    debugger::attached();
    // The follower has marked this process as one that may be offloading unseen.
    if (analysis().collects()) {
        unlink(escapes::mark_path(analysis().result_directory.c_str(), getpid()).data());
    }
    return checked;
}

} // namespace offload::agent
