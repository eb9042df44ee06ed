#pragma once

#include "gdb-plugin/logic/condition.h"

namespace offload::plugin {

/// Asks gdb where an operand is in the innermost frame, and gives code that finds it in any
/// work-item's frame at that line. `ids` is the address of the WorkItemIds. Throws Unsupported
/// if there is no such code.
Code resolve_operand(const std::string& operand, uint64_t ids);

} // namespace offload::plugin
