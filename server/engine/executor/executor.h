#pragma once

#include "server/engine/executor/launch.h"

namespace offload::agent {

/// Runs the launch on this thread. Launches take turns, so that gdb sees one at a time.
void execute(const Launch& launch);

/// Sets aside the launch's stacks. Throws Error while there is still time to decline it.
void reserve_stacks(const Launch& launch);

} // namespace offload::agent
