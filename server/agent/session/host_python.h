// Reads which lines of a Python script a thread is in.
#pragma once

#include "server/base/host_stack.h"
#include "server/contracts/kernel.h"

namespace offload::agent::python {

/// If the process runs a version of CPython that we know, host stacks hold its calls from now on.
void follow_scripts();
/// The script's calls in the stack, innermost first.
std::vector<Place> places_of(const HostStack& stack);
/// The executable or library that holds the interpreter.
const std::string& interpreter();
/// Whether a line is in Python's own library or in a package, and so is not the user's.
bool is_installed(const Place& place);

} // namespace offload::agent::python
