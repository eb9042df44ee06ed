#pragma once

#include "client/options.h"

namespace offload::client {

/// Chooses the route, starts the server and becomes gdb, so that gdb's exit status, signals and
/// terminal are the command's own. Throws Error if there is no route.
[[noreturn]] void debug(DebugOptions options);

} // namespace offload::client
