// The environment in which gdb starts the program.
#pragma once

#include "server/base/process.h"

namespace offload::plugin {

/// How it differs from gdb's own, after any `set environment`. It lists unchanged variables too.
EnvironmentChanges program_environment();
/// Before each start of the program, adds what gdb-offload needs to the environment as it is then.
/// An editor names the program, and sets its variables, only after gdb has started.
void prepare_environment_at_each_start(const Path& run_directory);

} // namespace offload::plugin
