#pragma once

#include "client/results/directory.h"
#include "server/results/process_log.h"

namespace offload::client {

/// A run, with all of its processes merged.
struct Results {
    Path run;
    RunRecord record;
    std::optional<Ending> ending;
    uint64_t checked = 0;
    uint64_t skipped = 0;
    uint64_t unselected = 0;
    uint64_t paused = 0;
    uint64_t sampled = 0; ///< How many of the checked launches were only sampled.
    std::vector<Skipped> skipped_kernels;
    // Only a run that prefers the device counts where its launches were checked.
    uint64_t on_device = 0;
    uint64_t in_executor = 0;
    std::vector<Placement> executor_kernels;
    Strings notes;
    bool damaged = false;

    // A finding has the same id whichever of these three lists it is in.
    std::vector<Finding> findings;
    std::vector<Finding> known; ///< The findings that are also in the baseline.
    std::vector<Finding> suppressed;
    std::vector<Pattern> patterns; ///< The most wasteful first.

    [[nodiscard]] bool is_complete() const {
        return checked > 0 && skipped == 0 && !damaged && ending;
    }
    [[nodiscard]] const char* verb() const {
        return record.traces ? "analysed" : record.compares ? "compared" : "checked";
    }
    [[nodiscard]] int exit_status() const;
    /// Throws Error if there is none.
    [[nodiscard]] const Finding& finding(const std::string& id) const;
};

struct Filters {
    Strings suppression_files;
    std::set<std::string> baseline;
};

/// Reads and merges a run's logs. `filters` are added to those that the run was made with.
/// `unstored` is used as the ending if the run's folder has none.
Results read_results(const Path& run, const Filters& filters = {},
                     const std::optional<Ending>& unstored = {});
/// Returns the fingerprints of the findings in a result directory, a run's folder or a JSON report.
std::set<std::string> read_baseline(const Path& path);

} // namespace offload::client
