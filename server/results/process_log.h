// Each process keeps three files in a run's directory: a log of JSON lines, to which it appends
// each new record, a memory-mapped file of counters, and a file with the measures of its access
// patterns. All three can still be read if the process crashes.
#pragma once

#include "server/base/files.h"
#include "server/contracts/pattern.h"

namespace offload {

constexpr uint32_t result_format = 1;

/// The layout of the counters file. Stored results depend on it.
struct Counters {
    static constexpr size_t max_tallies = 3997;

    uint64_t format = result_format;
    uint64_t checked = 0;
    uint64_t skipped = 0;
    uint64_t unselected = 0;
    uint64_t finished = 0; ///< 1 once the process has exited normally.
    uint64_t lost = 0;     ///< Records that could not be written.
    uint64_t groups_done = 0;
    uint64_t groups = 0; ///< The running launch's total; 0 between launches.
    std::array<char, 64> kernel{};
    std::array<uint64_t, max_tallies> tallies{}; ///< How often each record happened.
    uint64_t paused_launches = 0;
    uint64_t sampled_launches = 0;
    uint64_t pause_state =
        0; ///< Twice the serial number of the last pause or resume, plus 1 if paused.
};

/// Launches of one kernel that were selected and could not be checked.
struct Skipped {
    std::string kernel;
    std::string reason;
    uint64_t count = 0;
};

/// Where some launches were checked, in a run that prefers the device.
struct Placement {
    bool on_device = false;
    std::string kernel; ///< Empty if the reason does not depend on the kernel.
    std::string reason; ///< Why the executor checked them.
    uint64_t count = 0;
};

class ProcessLogWriter {
public:
    /// If `directory` is empty, nothing is stored and the counters live only in memory. Throws
    /// Error if the files cannot be created.
    ProcessLogWriter(const Path& directory, const std::string& program, bool analysed);
    ProcessLogWriter(const ProcessLogWriter&) = delete;
    ProcessLogWriter& operator=(const ProcessLogWriter&) = delete;
    ~ProcessLogWriter();

    Counters& counters() { return *counters_; }
    // These three return the record's tally, which starts at 1. The caller adds to it for each
    // repeat.
    uint64_t& add(const Finding& finding);
    uint64_t& add(const Skipped& skipped);
    uint64_t& add(const Placement& placement);
    void add_note(const std::string& text, NoteKind kind = NoteKind::remark);
    /// Returns the slot that holds the pattern's measures, for `update`.
    size_t add(const Pattern& pattern);
    void update(size_t slot, const Measures& measures);

private:
    uint64_t& append_tallied(const std::string& line);
    void append(const std::string& line);

    Path path_;
    Descriptor file_;
    bool torn_ = false;
    Descriptor measures_;
    size_t patterns_ = 0;
    Counters* counters_ = nullptr;
    size_t tallies_ = 0;
    uint64_t untallied_ = 0;
};

struct ProcessLog {
    std::string program;
    bool analysed = true;
    std::optional<uint32_t> rank;
    Counters counters;
    std::vector<Finding> findings;
    std::vector<Pattern> patterns;
    std::vector<Skipped> skipped;
    std::vector<Placement> placements;
    Strings notes;
    Strings causes;        ///< The notes of kind NoteKind::cause, which are in `notes` too.
    Strings likely_causes; ///< The notes of kind NoteKind::likely_cause, also in `notes`.
    Strings damage;        ///< Read errors, and the notes that make the run incomplete.
};

/// The logs of a run's processes, oldest first.
std::vector<Path> find_process_logs(const Path& directory);
std::optional<Counters> read_counters(const Path& log);
/// Skips damaged records and lists them in `damage`. Throws Error only if the log has a newer
/// format.
ProcessLog read_process_log(const Path& log);

} // namespace offload
