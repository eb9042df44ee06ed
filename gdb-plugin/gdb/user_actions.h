// What the user does at a stop, other than running our commands.
#pragma once

#include "gdb-plugin/gdb/gdb.h"

namespace offload::gdb {

/// `handler` runs after the user has written to the program's memory.
void on_memory_changed(std::function<void(const Extent&)> handler);
/// `handler` runs before gdb calls a function of the program's, and again afterwards.
void on_function_call(std::function<void(bool begins)> handler);
void on_prompt(std::function<void()> handler);

/// Adds `set NAME on|off` and `show NAME`, off at first. `what` says what is being set.
void add_switch(const std::string& name, const std::string& what, const std::string& help,
                std::function<void(bool)> on_change);
/// Returns a function that formats what is then in the memory that the expression names now.
std::function<std::string()> follow_value(const std::string& expression);

} // namespace offload::gdb
