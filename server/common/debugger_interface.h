// What the plugin reads and writes in the stopped program, and the functions that it breaks on.
#pragma once

#include "server/common/work_item.h"

#include <cstdint>

namespace offload {

constexpr uint32_t debugger_interface_version = 1;

struct DebuggerState {
    uint32_t version = debugger_interface_version;
    /// The plugin writes its process id here, which a forked child will not mistake for its own.
    int32_t attached_pid = 0;

    // The agent writes these while a launch is in the executor.
    int32_t thread = 0; ///< 0 between launches.
    uint32_t program = 0;
    uint32_t kernel = 0;
    uint64_t item = 0;        ///< A number that no other work-item of this process has had.
    uint64_t launch_site = 0; ///< The host's call, if its frames are no longer on the stack.

    /// The plugin writes the work-item whose moves it wants to hear of; 0 for none.
    uint64_t focus = 0;
};

struct KernelState {
    uint64_t wanted = 0;     ///< Written by the plugin.
    uint64_t launches = 0;   ///< Written by the agent.
    uint64_t taken_over = 0; ///< Written by the agent.
};

/// The first argument of the hook.
enum class Signal : uint8_t {
    ready,       ///< Then the addresses of the DebuggerState and the WorkItemIds.
    notice,      ///< Then the address and size of an encoded Notice.
    focus_waits, ///< Other work-items are about to run.
    focus_resumes,
    focus_ends,    ///< It is leaving the user's code.
    guards_memory, ///< From now on the agent handles SIGSEGV and SIGSYS.
    crashes,       ///< The next SIGSEGV is not one of those.
};

constexpr const char* hook_function = "gdb_offload_hook";

} // namespace offload
