// A result directory holds one folder for each run, so a new run never replaces an old one.
#pragma once

#include "server/base/error.h"
#include "server/base/files.h"
#include "server/contracts/messages.h"

#include <set>

namespace offload::client {

constexpr const char* default_result_directory = "gdb-offload-results";

/// A later release of gdb-offload wrote the run. This is not damage, so no part of it is reported.
class NewerFormatError : public Error {
public:
    using Error::Error;
};

/// What was run, and how.
struct RunRecord {
    Strings command;
    std::string directory;
    Checks checks = Checks::all;
    std::string device = "auto";
    bool may_pose = true;
    Strings source_directories;
    std::string executable;
    std::set<std::string> baseline; ///< The fingerprints of findings that are not new.
    bool traces = false;
    bool start_paused = false;
    Strings selections;
    uint64_t sample_groups = 0;
    uint32_t ranks = 0; ///< The number of ranks in the parallel job, or 0 if there is no job.
    std::string job;
    bool ranks_known = true; ///< False, with `ranks` at 0, if the launcher gave no count.
    bool always_traps_host = false;
    bool compares = false;
    bool numeric = false;
    uint32_t sub_group_size = 0;
};

/// How the program ended.
struct Ending {
    bool failed = false;
    std::string description; ///< Completes "the program ...".
    bool stopped = false;    ///< The user stopped the run.
    Strings notes;           ///< Problems outside the program itself, such as a server that died.
    bool incomplete = false; ///< Those problems may have lost some results.
};

/// Writes the record to a run's folder, and copies the suppression files there.
void write_run(const Path& run, const RunRecord& record, const Strings& suppression_files);
void write_ending(const Path& run, std::optional<uint32_t> rank, const Ending& ending);

/// The runs' folders, oldest first.
std::vector<Path> list_runs(const Path& result_directory);
/// The path for the run that follows `runs`.
Path run_after(const Path& result_directory, const std::vector<Path>& runs);
/// The file that a rank's gdb-offload keeps locked while it runs.
Path collector_file(const Path& run, uint32_t rank);
/// The ranks that have a collector file, in order.
std::vector<uint32_t> collectors_of(const Path& run);

/// Returns `path` if it is a run's folder, and its latest run if it is a result directory.
Path find_run(const Path& path);
/// Throws Error if the record is missing or damaged, and NewerFormatError if it is too new.
RunRecord read_run(const Path& run);
/// The worst ending among the run's ranks. There is none if any rank's gdb-offload was killed or is
/// still running.
std::optional<Ending> read_ending(const Path& run);
Strings suppression_files_of(const Path& run);

} // namespace offload::client
