// A replay has no program, but its capture knows some lines of the host's code. A made-up stack
// stands for each, so that findings can name them in the usual way.
#pragma once

#include "server/base/host_stack.h"
#include "server/contracts/finding.h"

namespace offload::agent {

HostStack stack_for_line(Location location);
/// Returns nothing for a real stack.
std::optional<Location> known_line(const HostStack& stack, const std::string& role);

} // namespace offload::agent
