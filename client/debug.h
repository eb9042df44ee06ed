#pragma once

#include "client/options.h"

namespace offload::client {

/// Chooses the route, starts the server and replaces this process with gdb. The user then gets
/// gdb's exit status, signals and terminal directly. Throws Error if there is no route.
[[noreturn]] void debug(DebugOptions options);

} // namespace offload::client
