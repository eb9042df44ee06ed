#include "gdb-plugin/executor/host/runtimes.h"

#include "gdb-plugin/gdb/gdb.h"
#include "server/base/files.h"

namespace offload::plugin {

void tolerate_managed_runtimes() {
    gdb::on_object_loaded([](const std::string& file) {
        const std::string name = Path(file).filename();
        if (name == "mono" || name.starts_with("mono-") || name.starts_with("libmonosgen")) {
            // Mono's garbage collector stops threads with signals, and Mono detects a division by
            // zero by catching SIGFPE.
            gdb::capture(
                "handle SIG33 SIG35 SIG36 SIG37 SIG38 SIGPWR SIGXCPU SIGFPE nostop noprint pass");
        }
    });
}

} // namespace offload::plugin
