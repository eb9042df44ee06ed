// All that a kernel's module imports from the engine. The module is linked against no library of
// ours: these symbols are weak, and the engine fills them in when it loads the module.
#pragma once

#include "server/contracts/check_interface.h"
#include "server/contracts/kernel_interface.h"
#include "server/contracts/rounding.h"

#include <cstddef>

namespace offload::imports {

/// Every import's name starts with this, and so do the compiler's own marks and helpers.
constexpr const char* prefix = "gdb_offload_";

constexpr const char* ids = "gdb_offload_ids";           ///< A WorkItemIds.
constexpr const char* check_state = "gdb_offload_state"; ///< A CheckState.
constexpr const char* trace_state = "gdb_offload_trace"; ///< A TraceState.
/// The routine that a gate calls. It is no service, because it preserves every register.
constexpr const char* gate = "gdb_offload_gate";

} // namespace offload::imports
