// Where findings go: to this process's log, and to gdb if it is there. The log has a lock of its
// own, so these may be called with any other lock held.
#pragma once

#include "server/contracts/messages.h"
#include "server/engine/context/reporter.h"

#include <functional>

namespace offload::agent {

/// Opens the log. Returns false if this process is not to be analysed.
bool open_log();
Counters& counters();
/// Shows the pause state to `gdb-offload control status`. `serial` numbers the last directive that
/// was obeyed.
void show_paused(bool paused, uint64_t serial);
bool looks_for(FindingKind kind);

/// Records the finding, or counts it as a repeat. Returns its count, for adding further repeats.
/// `can_stop` says that the code at fault is on this thread's stack.
uint64_t& report(Finding finding, bool can_stop = true);
/// Until it is called again with null, this thread's new findings go to `listener` too.
void listen_for_findings(const std::function<void(const Finding&)>* listener);
void report_skipped(const std::string& kernel, const std::string& reason);
/// Counts where one launch was checked.
void report_placement(const Placement& placement);
/// Says, once, what could not be checked.
void note(const std::string& text);
/// Says, once, that so much could not be checked that the run cannot count as a pass.
void note_incomplete(const std::string& text);

/// This log, as the engine sees it.
engine::Reporter& reporter();

} // namespace offload::agent
