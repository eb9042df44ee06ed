#pragma once

#include "client/results/directory.h"
#include "server/base/rank.h"

namespace offload::client {

/// Creates or joins a run's folder, and records how this command's program ended. The ranks of a
/// parallel job share one run, and coordinate only through its files.
class Collector {
public:
    /// Makes the next run's folder, or joins the one that another rank has made. Throws Error.
    Collector(const Path& result_directory, RunRecord record, const Strings& suppression_files);

    /// The absolute path of the run's folder.
    [[nodiscard]] const Path& run() const { return run_; }
    [[nodiscard]] bool is_rank_of_job() const { return rank_.has_value(); }
    /// Throws Error.
    void record_ending(const Ending& ending) const;
    /// Whether this command should give the report. In a parallel job, that is the last rank to
    /// end. A rank whose program has failed may give it earlier, because the launcher will then end
    /// the others.
    [[nodiscard]] bool claim_report(bool failed) const;

private:
    bool register_in(const Path& run);
    bool join(const Path& run, const RunRecord& record);

    std::optional<Rank> rank_ = own_rank();
    Path run_;
    Descriptor lock_;
};

/// Whether any command is still collecting results in the run's folder.
bool is_live(const Path& run);

} // namespace offload::client
