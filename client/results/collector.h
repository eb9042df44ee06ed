#pragma once

#include "client/results/directory.h"
#include "server/base/rank.h"

namespace offload::client {

/// This command's part in a run. The ranks of one job share a run, and agree through its files
/// alone.
class Collector {
public:
    /// Makes the next run's folder, or joins the one that another rank has made. Throws Error.
    Collector(const Path& result_directory, RunRecord record, const Strings& suppression_files);

    /// An absolute path.
    [[nodiscard]] const Path& run() const { return run_; }
    [[nodiscard]] bool has_company() const { return rank_.has_value(); }
    /// Throws Error.
    void record_ending(const Ending& ending) const;
    /// Whether the report is this command's to give. That is the last rank to end, or else one
    /// whose program has failed, since the launcher then ends the others.
    [[nodiscard]] bool claim_report(bool failed) const;

private:
    bool take_place(const Path& run);
    bool join(const Path& run, const RunRecord& record);

    std::optional<Rank> rank_ = own_rank();
    Path run_;
    Descriptor lock_;
};

/// Whether a command is still collecting there.
bool is_live(const Path& run);

} // namespace offload::client
