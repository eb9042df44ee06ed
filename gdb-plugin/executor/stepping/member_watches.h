#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Repairs watchpoints in a kernel that depend on `this` and on no local variable.
///
/// gdb does not tie such a watchpoint to its frame. It evaluates it in other frames too, fails, and
/// then refuses to resume the program. So we watch the expression's address in its place.
void repair_member_watches(const Agent& agent);

} // namespace offload::plugin
