// Compiles a breakpoint's condition into a gate, which the program can test without gdb.
#pragma once

#include "server/contracts/debugger_interface.h"
#include "server/contracts/gate_table.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace offload::plugin {

/// Steps that leave one value of this type on a gate's stack.
struct Code {
    Scalar type;
    std::vector<GateStep> steps;
};

/// Gives the code for a literal, or for a name with any members, constant indices and calls.
using Resolver = std::function<std::optional<Code>(const std::string& operand)>;

/// Returns nothing if the condition is too long, or uses anything but C's operators and the
/// operands that `resolve` knows. gdb then has to test the condition itself.
std::optional<Gate> compile_condition(const std::string& condition, const Resolver& resolve);
/// The condition with which `offload break` stops in one work-item.
std::string condition_for_item(const Size3& id);
/// The reverse of `condition_for_item`. Returns nothing for any other condition.
std::optional<Size3> item_in_condition(const std::string& condition);

} // namespace offload::plugin
