// What the plugin reads and writes in the stopped program, and the functions that it breaks on.
#pragma once

#include "server/contracts/gate.h"
#include "server/contracts/work_item.h"

#include <array>
#include <cstdint>

namespace offload {

constexpr uint32_t debugger_interface_version = 4;

using Size3 = std::array<uint64_t, 3>;

/// Turns a linear index into a three-dimensional id. Dimension 0 varies fastest.
inline Size3 unflatten(uint64_t index, const Size3& size) {
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

inline uint64_t flatten(const Size3& id, const Size3& size) {
    return (((id[2] * size[1]) + id[1]) * size[0]) + id[0];
}

/// The state of a work-item. Only one that is `waiting` needs others to arrive before it can go on.
enum class ItemState : uint8_t { fresh, ready, waiting, yielded, finished };

/// The first fields of the engine's record of a work-item in the running group.
struct ItemRecord {
    uint64_t serial = 0;
    /// The innermost saved frame pointer, while the work-item is suspended.
    uint64_t frame = 0;
    ItemState state = ItemState::fresh;
    uint32_t sub_group = 0;
    uint32_t lane = 0;
};

struct Registers {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t bp = 0;
};

struct MemoryExtent {
    uint64_t address = 0;
    uint64_t size = 0; ///< 0 if it is not known.
};

/// A recent launch, kept so that the plugin can show it.
struct LaunchRecord {
    struct Argument {
        uint64_t size = 0; ///< Of the buffer, the local memory or the value.
        std::array<uint8_t, 16> bytes{};
        bool is_set = false;
    };

    uint32_t program = 0;
    uint32_t kernel = 0;
    uint32_t dimensions = 0;
    bool taken_over = false;
    Size3 global{};
    Size3 local{}; ///< Zeroes if the runtime chooses.
    Size3 offset{};
    std::array<Argument, 24> arguments{};
};

/// The events that the user can catch. If the plugin asks, the agent calls the event's function in
/// `catch_functions`. It passes the address and size of a text that holds a name, a newline and a
/// description.
enum class Catch : uint8_t { launch, api, error };
constexpr std::array catch_functions{"gdb_offload_catch_launch", "gdb_offload_catch_api",
                                     "gdb_offload_catch_error"};

/// The block of the program's memory through which the agent and the plugin communicate.
struct DebuggerState {
    static constexpr size_t history_length = 32;
    static constexpr size_t max_early_groups = 16;

    uint32_t version = debugger_interface_version;
    /// The plugin writes the debugged process's id here. A forked child inherits the value, but
    /// sees that the id is not its own.
    int32_t attached_pid = 0;

    // The agent writes these once.
    /// The address of the LaunchRecords. Launch N is at index N modulo `history_length`.
    uint64_t history = 0;
    uint64_t gates = 0; ///< The address of the GateTable.
    /// The address of a routine that runs the work-item `switch_to`. It preserves every register,
    /// so the plugin may have it called from any instruction of a kernel.
    uint64_t preempt = 0;
    /// The address of a routine like `preempt`, which takes the registers of the running work-item
    /// from `real`.
    uint64_t rejoin = 0;

    /// The address of the OpenMpState, once the program has used OpenMP's offloading.
    uint64_t openmp = 0;

    // The agent writes these at each launch.
    uint64_t launches = 0;
    int64_t launched_at = 0; ///< In nanoseconds of the monotonic clock.
    /// The descriptor of a file that holds the running launch as it began, or else why it does not.
    /// It is -1 if there is no such file.
    int32_t kept_input = -1;

    // The engine writes these while it runs a launch.
    int32_t thread = 0; ///< The thread that runs the launch, or 0 between launches.
    uint32_t program = 0;
    uint32_t kernel = 0;
    uint64_t item = 0; ///< The running work-item's serial number, which is unique in this process.
    /// The address of the host's launch call, if that call is no longer on the stack.
    uint64_t launch_call = 0;
    uint64_t items = 0; ///< The address of the group's ItemRecords, `item_stride` bytes apart.
    uint64_t item_stride = 0;
    uint64_t buffers = 0;  ///< The address of a MemoryExtent for each parameter.
    uint64_t timeline = 0; ///< The address of the TimelineState.
    /// Every group before this one has started, and so have those in `early_groups`, which ran out
    /// of turn because they can stop.
    uint64_t next_group = 0;
    uint64_t early_group_count = 0;
    std::array<uint64_t, max_early_groups> early_groups{};

    // The plugin writes these.
    /// The serial number of the work-item in focus, or 0. The engine signals when it waits, resumes
    /// or ends.
    uint64_t focus = 0;
    uint64_t switch_to = 0; ///< One more than the index of the work-item to run next.
    /// The running work-item's own registers, kept here while gdb shows those of another.
    Registers real;
    Size3 sought{};
    bool seeks = false; ///< The engine is to signal when the work-item `sought` starts.
    /// The agent is to signal this thread's next launch, because the user is stepping into it.
    int32_t stepping_thread = 0;
    std::array<bool, catch_functions.size()> catches{};
};

/// The work-items of a kernel at which a breakpoint can stop. The plugin writes this.
struct Interest {
    enum class Extent : uint8_t { none, listed, all };
    Extent extent = Extent::none;
    uint8_t count = 0;
    std::array<Size3, 16> items{};

    bool operator==(const Interest&) const = default;
};

struct KernelState {
    Interest interest;
    uint64_t launches = 0;   ///< Written by the agent.
    uint64_t taken_over = 0; ///< Written by the agent.
};

/// The agent tells the plugin of an event by calling `hook_function`, on which the plugin has a
/// breakpoint. This is the first argument, and some events have two more.
enum class Signal : uint8_t {
    ready,       ///< The arguments are the addresses of the DebuggerState and the WorkItemIds.
    notice,      ///< The arguments are the address and size of an encoded Notice.
    focus_waits, ///< The work-item in focus waits, and others are about to run.
    focus_resumes,
    focus_ends,     ///< The work-item in focus is leaving the user's code.
    protects_pages, ///< From now on the agent handles SIGSEGV and SIGSYS.
    /// The next SIGSEGV is a real crash, and is not caused by the agent's page protection.
    crashes,
    sought_starts,
    arrives,             ///< An errand is about to end. The TimelineState says where.
    stepped_into_launch, ///< The arguments are the program and the kernel.
    stepped_into_region, ///< The argument is the launch's number.
};

constexpr const char* hook_function = "gdb_offload_hook";
/// A child process sends this signal to the launcher that gdb is debugging, to ask gdb to debug the
/// child instead.
constexpr int hand_over_signal = 61;

} // namespace offload
