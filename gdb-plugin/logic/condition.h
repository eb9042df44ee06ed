// Compiles a breakpoint's condition into a gate, which the program can test without gdb.
#pragma once

#include "gdb-plugin/logic/code.h"
#include "server/contracts/debugger_interface.h"

#include <functional>

namespace offload::plugin {

/// Gives the code for a literal or a name. A cast to a pointer is asked for as in "(float *)0". A
/// work-item function that the resolver knows is asked for as in "get_global_id()".
using Resolver = std::function<std::optional<Code>(const std::string& operand)>;

/// Returns nothing if the condition is too long, or uses anything but C's operators, the simplest
/// built-ins and the operands that `resolve` knows. gdb then has to test the condition itself.
std::optional<Gate> compile_condition(const std::string& condition, const Resolver& resolve);
/// For a condition such as `i > 900 && is_bad(x)`, this compiles as many of the first parts as it
/// can. The gate then spares gdb the work-items in which those are false.
std::optional<Gate> compile_first_parts(const std::string& condition, const Resolver& resolve);
/// The condition with which `offload break` stops in one work-item.
std::string condition_for_item(const Size3& id);
/// The reverse of `condition_for_item`. Returns nothing for any other condition.
std::optional<Size3> item_in_condition(const std::string& condition);

} // namespace offload::plugin
