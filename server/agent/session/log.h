// Where findings go: to this process's log, and to gdb if it is there.
#pragma once

#include "server/contracts/messages.h"
#include "server/results/process_log.h"

#include <mutex>

namespace offload::agent {

/// Guards the log, and what the checks know. A checked launch holds it while it runs, but no wait
/// for a device does.
std::unique_lock<std::recursive_mutex> lock_world();

/// Opens the log. Returns false if this process is not to be analysed.
bool open_log();
ProcessLogWriter& log_writer();
Counters& counters();
/// For `gdb-offload control status`, with the serial of the last directive that was obeyed.
void show_paused(bool paused, uint64_t serial);
bool looks_for(FindingKind kind);

/// Records the finding, or counts it as a repeat. Returns its tally, for counting further repeats.
/// `can_stop` says that the code at fault is on this thread's stack.
uint64_t& report(Finding finding, bool can_stop = true);
void report_skipped(const std::string& kernel, const std::string& reason);
/// Says, once, what could not be checked.
void note(const std::string& text);
/// The same, for a gap so large that the run cannot count as a pass.
void note_incomplete(const std::string& text);

} // namespace offload::agent
