// For a run whose purpose is to explain a crash or a hang that gdb has seen.
#pragma once

#include "server/agent/checks/model/order.h"

namespace offload::agent::checks {

/// Until the launch ends, a fatal signal or too long a wait is noted with its line and work-item,
/// and ends the process.
void start_diagnosis(const Command& launch);

} // namespace offload::agent::checks
