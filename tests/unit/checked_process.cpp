#include "tests/unit/checked_process.h"

#include "server/agent/session/analysis.h"
#include "server/agent/session/log.h"
#include "server/contracts/locations.h"

#include <deque>

namespace offload::agent {

void CheckedProcess::SetUp() {
    static const TemporaryDirectory run(std::filesystem::temp_directory_path(), "checked-");
    write_file(run.path() / run_file::analysis,
               encode(Analysis{
                   .checks = Checks::all, .result_directory = run.path(), .kernels = {"scale"}}));
    setenv(variable::run_directory, run.path().c_str(), 1);
    const bool is_checked = is_analysed() && open_log();
    unsetenv(variable::run_directory);
    ASSERT_TRUE(is_checked) << "an earlier test has made the agent read its settings";
    // A light call seals no pages, so the test's own accesses are not watched.
    call_.emplace("testCall", Call::Weight::light, [] { return true; });
    new_findings();
}

Handle CheckedProcess::new_handle() {
    static std::deque<char> objects;
    return &objects.emplace_back();
}

Strings CheckedProcess::new_findings() {
    std::map<std::string, uint64_t> counts;
    const Path log = find_process_logs(analysis().result_directory).at(0);
    for (const Finding& finding : read_process_log(log).findings) {
        counts[about(finding.kind).name] += finding.count;
    }
    Strings kinds;
    for (const auto& [kind, count] : counts) {
        kinds.insert(kinds.end(), count - counts_[kind], kind);
    }
    counts_ = counts;
    return kinds;
}

} // namespace offload::agent
