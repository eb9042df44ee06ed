#pragma once

namespace offload::agent {

/// After all of the program's destructors, reports the buffers and allocations that are left. Then
/// marks the log as finished.
void report_leaks_at_exit();
/// Has `search` called at exit. `clean` says whether the program is ending well, and so should have
/// released everything.
void look_for_leaks_at_exit(void (*search)(bool clean));

} // namespace offload::agent
