#include "gdb-plugin/executor/openmp/races.h"

#include "server/results/sanitizer.h"

namespace offload::plugin {

RegionRaces::RegionRaces(Findings& findings, Path run_directory)
    : findings_(findings), run_directory_(std::move(run_directory)) {
    gdb::on_object_loaded([this](const std::string& file) {
        if (contains(file, "libclang_rt.tsan") && findings_.is_checking() && !hook_) {
            hook_.emplace("__tsan_on_report",
                          [this] { return gdb::program_is_selected() && on_report(); });
        }
    });
}

void RegionRaces::on_process_end() {
    hook_.reset();
    seen_.clear();
}

/// ThreadSanitizer has just written a report, in the thread that made the second access. Returns
/// whether to stop.
bool RegionRaces::on_report() {
    const Path log = sanitizer_log_prefix(run_directory_) + "." + std::to_string(gdb::process_id());
    bool stops = false;
    for (Finding& finding : parse_sanitizer_log(try_read_file(log).value_or("")).in_regions) {
        if (seen_.insert(finding.identity()).second) {
            stops |= findings_.receive({std::move(finding)});
        }
    }
    return stops;
}

} // namespace offload::plugin
