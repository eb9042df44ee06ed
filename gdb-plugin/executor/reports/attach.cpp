#include "gdb-plugin/executor/reports/attach.h"

#include "server/contracts/locations.h"

#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

bool was_started_by_gdb_offload(int process) {
    const std::string environment =
        '\0' + try_read_file(fmt::format("/proc/{}/environ", process)).value_or("");
    return contains(environment, '\0' + std::string(variable::run_directory) + "=");
}

} // namespace

void explain_attaches(const Agent& agent, const Path& run_directory) {
    const auto explained = std::make_shared<std::set<int>>();
    gdb::on_process_end([explained] { explained->clear(); });
    gdb::on_stop([&agent, run_directory, explained](const gdb::Stop&) {
        const int process = gdb::process_id();
        // We attach to a launcher's child ourselves, in time for its kernels.
        const Path claim = run_directory / (run_file::claim_prefix + std::to_string(process));
        if (!gdb::was_attached() || !explained->insert(process).second || agent.is_live() ||
            file_exists(claim)) {
            return;
        }
        gdb::say(fmt::format(
            "in process {}, breakpoints can stop in the host's code, and in OpenMP target regions "
            "that run on the CPU. {} To debug those, start the program with `run`.",
            process,
            was_started_by_gdb_offload(process)
                ? "gdb-offload has not followed it from its start, so breakpoints in kernels and "
                  "`offload catch` may not stop."
                : "It was not started by gdb-offload, so breakpoints in kernels and "
                  "`offload catch` cannot stop."));
    });
}

} // namespace offload::plugin
