#include "server/agent/opencl/cached_binaries.h"

#include "server/agent/session/host_frame.h"
#include "server/agent/session/host_lines.h"
#include "server/agent/session/program.h"
#include "server/base/process.h"
#include "server/contracts/locations.h"

namespace offload::agent::opencl {

namespace {

/// The caches of these have no switch, but each builds from source if its binary does not load.
bool caller_rebuilds() {
    const std::string library = Path(object_at(find_host_frame().pc).name).filename();
    for (const char* name : {"libdarktable.", "libMagickCore-", "libafopencl."}) {
        if (library.starts_with(name)) {
            return true;
        }
    }
    // Boost.Compute is only headers, so its cache is known by its functions.
    return std::ranges::any_of(all_calls(HostStack::capture()), [](const Place& call) {
        return (call.function.starts_with("boost::compute::program::") ||
                path_ends_with(call.file, "boost/compute/program.hpp")) &&
               (contains(call.function, "load_program_binary") ||
                contains(call.function, "build_with_source"));
    });
}

} // namespace

bool should_be_rebuilt(const std::string& binary) {
    const std::string choice = environment_value(variable::rebuild).value_or("");
    return choice != "0" &&
           !decode<CompileReply>(ask_server(RecallRequest{binary}).await_reply()).problem.empty() &&
           (choice == "1" || caller_rebuilds());
}

} // namespace offload::agent::opencl
