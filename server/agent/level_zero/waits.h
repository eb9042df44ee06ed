#pragma once

#include "server/agent/level_zero/runtime.h"

namespace offload::agent::level_zero {

/// Waits up to `timeout` nanoseconds for all commands of a queue or an immediate list.
ze_result_t synchronise(const void* stream, uint64_t timeout);

} // namespace offload::agent::level_zero
