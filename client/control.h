#pragma once

#include "client/options.h"

namespace offload::client {

/// Returns the exit status. Throws Error if nothing is being collected.
int perform(const ControlOptions& options);

} // namespace offload::client
