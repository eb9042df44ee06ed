// A result directory holds one folder for each run, so a new run never replaces an old one.
#pragma once

#include "server/common/files.h"
#include "server/common/messages.h"

#include <set>

namespace offload::client {

constexpr const char* default_result_directory = "gdb-offload-results";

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
};

struct Ending {
    bool failed = false;
    std::string description; ///< Completes "the program ...".
};

/// Makes the next run's folder, with copies of the suppression files. Returns its absolute path.
Path create_run(const Path& result_directory, const RunRecord& record,
                const Strings& suppression_files);
void record_ending(const Path& run, const Ending& ending);

/// `path` is a run's folder, or a result directory, which stands for its latest run.
Path find_run(const Path& path);
RunRecord read_run(const Path& run);
/// Nothing if gdb-offload was killed, or is still running.
std::optional<Ending> read_ending(const Path& run);
Strings suppression_files_of(const Path& run);

} // namespace offload::client
