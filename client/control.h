// The `control` command, which pauses, resumes or stops a running `check` or `access`.
#pragma once

#include "client/options.h"

namespace offload::client {

/// Returns the exit status. Throws Error if nothing is being collected.
int perform(const ControlOptions& options);

} // namespace offload::client
