// How a fast copy, which has no debug info, tells the plugin where a long work-item is.
#pragma once

#include <cstdint>

namespace offload {

/// The module's variable that points to the RunningLoop of the innermost loop. It is null while
/// the work-item is in no loop, or in a function's code before or after its loops.
constexpr const char* running_loop_symbol = "gdb_offload_running_loop";

/// The name of the loop's file follows this in memory.
struct RunningLoop {
    uint32_t line = 0;
    uint32_t file_bytes = 0;
};

} // namespace offload
