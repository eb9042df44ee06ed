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
    uint32_t ranks = 0; ///< 0 unless the command was one of a parallel job's.
    std::string job;
    bool ranks_known = true; ///< False, with `ranks` at 0, if the launcher gave no count.
    bool always_traps_host = false;
};

struct Ending {
    bool failed = false;
    std::string description; ///< Completes "the program ...".
    bool stopped = false;    ///< The user ended it.
    Strings notes;           ///< What went wrong around it.
    bool incomplete = false; ///< That may have cost results.
};

/// Fills a run's folder, with copies of the suppression files.
void write_run(const Path& run, const RunRecord& record, const Strings& suppression_files);
void write_ending(const Path& run, std::optional<uint32_t> rank, const Ending& ending);

/// Oldest first.
std::vector<Path> list_runs(const Path& result_directory);
Path run_after(const Path& result_directory, const std::vector<Path>& runs);
/// The file that a rank's gdb-offload keeps locked while it runs.
Path collector_file(const Path& run, uint32_t rank);
/// The ranks that have such a file, in order.
std::vector<uint32_t> collectors_of(const Path& run);

/// `path` is a run's folder, or a result directory, which stands for its latest run.
Path find_run(const Path& path);
/// Throws Error if the record is missing or damaged, and NewerFormatError if it is too new.
RunRecord read_run(const Path& run);
/// The worst of its ranks'. Nothing if a gdb-offload was killed, or is still running.
std::optional<Ending> read_ending(const Path& run);
Strings suppression_files_of(const Path& run);

} // namespace offload::client
