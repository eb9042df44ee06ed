// The lines that findings name.
#pragma once

#include "server/engine/memory/buffer.h"

namespace offload::agent::checks {

/// The innermost line of the user's that is on the stack.
Location host_location(const HostStack& stack, std::string role);
/// The innermost line at an address.
Place place_at(uintptr_t address);
/// Whether an offload runtime made the call for purposes of its own, and not as an allocator.
bool is_runtimes_own(const HostStack& stack);
/// The access that `conflict` records.
Location location_of(const Command& command, const Conflict& conflict);
/// Where the buffer was freed, if it was, and where it was created.
std::vector<Location> life_of(const Buffer& buffer, const std::string& name);
/// As in "launch 3 (blur)", or the API call.
std::string title_of(const Command& command);
const char* verb(bool writes);

} // namespace offload::agent::checks
