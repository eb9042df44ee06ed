// The environment in which gdb starts the program.
#pragma once

#include "server/base/process.h"

namespace offload::plugin {

/// Returns the changes that turn gdb's own environment into the program's, after any `set
/// environment`. Variables that keep their value are listed too.
EnvironmentChanges program_environment();
/// Adds what gdb-offload needs to the program's environment before each start. Doing so once is not
/// enough, because an editor names the program and sets its variables after gdb has started.
void prepare_environment_at_each_start(const Path& run_directory);

} // namespace offload::plugin
