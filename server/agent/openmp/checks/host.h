// Finds the host's reads of data that is newer on a device, or that no device ever wrote.
#pragma once

#include <cstdint>

namespace offload::agent::openmp {

/// Starts to trap this thread's reads of such data. `caller` is the address of the program's last
/// call into the runtime. The thread must not lock the mappings again before `unwatch_host`,
/// because reporting a trapped read locks them.
void watch_host(uintptr_t caller);
/// Any thread may call this. It also reports a read that could not be reported when it happened.
void unwatch_host();

} // namespace offload::agent::openmp
