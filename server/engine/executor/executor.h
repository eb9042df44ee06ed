#pragma once

#include "server/engine/executor/work_group.h"

namespace offload::engine {

/// Runs all of the launch's work-groups on this thread.
void execute(const Run& run, Workplace& workplace, Observers observers);

} // namespace offload::engine
