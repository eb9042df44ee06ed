// What the plugin reads and writes in the stopped program, and the functions that it breaks on.
#pragma once

#include "server/contracts/gate.h"
#include "server/contracts/work_item.h"

#include <array>
#include <cstdint>

namespace offload {

constexpr uint32_t debugger_interface_version = 3;

using Size3 = std::array<uint64_t, 3>;

/// The id at `index`, where dimension 0 counts fastest.
inline Size3 unflatten(uint64_t index, const Size3& size) {
    return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

inline uint64_t flatten(const Size3& id, const Size3& size) {
    return (((id[2] * size[1]) + id[1]) * size[0]) + id[0];
}

/// Only `waiting` needs others to arrive before it can go on.
enum class ItemState : uint8_t { fresh, ready, waiting, yielded, finished };

/// The start of the agent's record of a work-item in the running group.
struct ItemRecord {
    uint64_t serial = 0;
    /// While it is suspended: the innermost of its chain of saved frame pointers.
    uint64_t frame = 0;
    ItemState state = ItemState::fresh;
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

/// The agent calls each of these, if asked to, with the address and size of a name, a newline and
/// a description.
enum class Catch : uint8_t { launch, api, error };
constexpr std::array catch_functions{"gdb_offload_catch_launch", "gdb_offload_catch_api",
                                     "gdb_offload_catch_error"};

struct DebuggerState {
    static constexpr size_t history_length = 32;
    static constexpr size_t max_early_groups = 16;

    uint32_t version = debugger_interface_version;
    /// The plugin writes its process id here, which a forked child will not mistake for its own.
    int32_t attached_pid = 0;

    // The agent writes these once.
    uint64_t history =
        0;              ///< LaunchRecords, where a launch's number modulo their count is its place.
    uint64_t gates = 0; ///< A GateTable.
    /// Called from any instruction of a kernel, it runs `switch_to` and preserves every register.
    uint64_t preempt = 0;
    /// It does the same for the work-item whose registers are in `real`.
    uint64_t rejoin = 0;

    uint64_t openmp = 0; ///< An OpenMpState, once the program has used OpenMP's offloading.

    // The agent writes these at each launch.
    uint64_t launches = 0;
    int64_t launched_at = 0; ///< In nanoseconds of the monotonic clock.

    // The agent writes these while a launch is in the executor.
    int32_t thread = 0; ///< 0 between launches.
    uint32_t program = 0;
    uint32_t kernel = 0;
    uint64_t item = 0;        ///< A number that no other work-item of this process has had.
    uint64_t launch_site = 0; ///< The host's call, if its frames are no longer on the stack.
    uint64_t items = 0;       ///< The group's ItemRecords, `item_stride` bytes apart.
    uint64_t item_stride = 0;
    uint64_t buffers = 0;    ///< A MemoryExtent for each parameter.
    uint64_t next_group = 0; ///< Those before it have started, and so have the early ones.
    uint64_t early_group_count = 0;
    std::array<uint64_t, max_early_groups> early_groups{};

    // The plugin writes these.
    uint64_t focus = 0;     ///< The work-item whose moves it wants to hear of; 0 for none.
    uint64_t switch_to = 0; ///< One more than the index of the work-item to run next.
    Registers real;
    Size3 sought{};
    bool seeks = false;          ///< It wants to hear when the work-item `sought` starts.
    int32_t stepping_thread = 0; ///< It wants to hear of this thread's next launch.
    std::array<bool, catch_functions.size()> catches{};
};

/// The plugin writes which work-items of a kernel can stop.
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

/// The first argument of the hook.
enum class Signal : uint8_t {
    ready,       ///< Then the addresses of the DebuggerState and the WorkItemIds.
    notice,      ///< Then the address and size of an encoded Notice.
    focus_waits, ///< Other work-items are about to run.
    focus_resumes,
    focus_ends,     ///< It is leaving the user's code.
    protects_pages, ///< From now on the agent handles SIGSEGV and SIGSYS.
    crashes,        ///< The next SIGSEGV is not one of those.
    sought_starts,
    stepped_into_launch, ///< Then the program and the kernel.
    stepped_into_region, ///< Then the launch's number.
};

constexpr const char* hook_function = "gdb_offload_hook";
/// A process that gdb is not following sends this to the one that it is, to be taken over.
constexpr int hand_over_signal = 61;

} // namespace offload
