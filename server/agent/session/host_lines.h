// Finds the lines of the host's code that findings name. The server reads the debug info.
#pragma once

#include "server/base/host_stack.h"
#include "server/contracts/finding.h"

namespace offload::agent {

/// The innermost line of the user's that is on the stack, with all the calls that led to it.
Location host_location(const HostStack& stack, std::string role);
/// Every call in the stack, including those in the system's libraries and headers.
std::vector<Place> all_calls(const HostStack& stack);
/// The innermost line at an address.
Place place_at(uintptr_t address);
/// Whether an offload runtime made the call for its own purposes, and not to allocate or free for
/// the program.
bool is_runtimes_own(const HostStack& stack);

} // namespace offload::agent
