#pragma once

#include "server/contracts/debugger_interface.h"

namespace offload::engine {

/// Tells the plugin where the gates and the routines of interrupts.S are.
void publish_interrupts(DebuggerState& state);

} // namespace offload::engine
