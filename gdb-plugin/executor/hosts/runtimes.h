#pragma once

#include "server/common/files.h"

namespace offload::plugin {

/// Keeps the signals that Mono uses for itself from stopping gdb.
void tolerate_managed_runtimes();
/// For an editor, which names the program after gdb has started: sets the environment that the
/// command would have set for it.
void follow_late_program(const Path& run_directory);

} // namespace offload::plugin
