// How the plugin has the engine go back in a launch, or run a work-group together.
#pragma once

#include "server/contracts/debugger_interface.h"

#include <algorithm>
#include <compare>
#include <span>

namespace offload {

/// A work-item's place in the code: each call on its stack, and then its next instruction. They are
/// offsets in the module's code, and a call's is that of its last byte.
struct CallPath {
    uint32_t depth = 0;
    std::array<uint32_t, 47> offsets{};

    [[nodiscard]] std::span<const uint32_t> outermost(size_t count) const {
        return std::span(offsets).first(std::min<size_t>(count, depth));
    }
    std::strong_ordering operator<=>(const CallPath& other) const {
        return std::lexicographical_compare_three_way(offsets.begin(), offsets.begin() + depth,
                                                      other.offsets.begin(),
                                                      other.offsets.begin() + other.depth);
    }
    bool operator==(const CallPath& other) const { return std::is_eq(*this <=> other); }
};

/// A point in a launch's run. Within one lap a work-item only moves to higher addresses, so the
/// members, in this order, say which of two moments came first.
struct Moment {
    uint64_t turn = 0; ///< Each switch to a work-item begins a new turn.
    uint64_t item = 0; ///< The serial number of the work-item whose turn it is.
    uint64_t laps = 0; ///< How often that work-item has jumped to an earlier address.
    CallPath path;

    auto operator<=>(const Moment&) const = default;
};

/// A change that the user made to memory at a stop.
struct Edit {
    static constexpr size_t max_bytes = 64;

    Moment moment;
    MemoryExtent extent;
    std::array<uint8_t, max_bytes> after{};
    std::array<uint8_t, max_bytes> before{};
    bool knows_before = false;
};

/// Where the plugin wants to go.
struct Errand {
    enum class Goal : uint8_t { step, next, finish, hit, origin, gather };

    struct Breakpoint {
        /// The gate is in the GateTable, at the breakpoint's own index.
        enum class Test : uint8_t { none, by_gate, by_gdb };
        uint64_t address = 0;
        int32_t number = 0;
        Test test = Test::none;
    };
    struct Watch {
        int32_t number = 0;
        MemoryExtent extent;
    };

    Goal goal = Goal::step;
    bool is_new = false;       ///< The engine clears this when it sets out.
    bool is_cancelled = false; ///< The engine is to stop at the next line.
    Moment present;
    bool is_at_tick = false; ///< The present is at a tick, so a second run must meet it exactly.
    uint64_t item = 0;       ///< The serial number of the work-item in focus.
    CallPath frame;          ///< Leads to that work-item's selected frame.
    uint64_t line = 0;       ///< The start of the line at which to gather.
    uint32_t breakpoint_count = 0;
    uint32_t watch_count = 0;
    std::array<Breakpoint, 64> breakpoints{};
    std::array<Watch, 16> watches{}; ///< For `origin`, the first is the value in question.
    /// The engine sets this at a breakpoint that gdb has to test. If the condition holds, the
    /// plugin then puts the breakpoint's number in `held`.
    bool asks = false;
    int32_t held = 0;
};

/// Where an errand has ended, and why.
struct Arrival {
    enum class Reason : uint8_t {
        none, ///< It is still under way.
        line,
        breakpoint,
        watchpoint,
        write,
        edit,     ///< The value in question is the user's own.
        argument, ///< It was written before the work-item's first line.
        start,    ///< The past that is kept begins here.
        nothing,  ///< Nothing was found.
        gathered,
        regathered, ///< Some work-items had passed the line, so the group has run again.
        cancelled,
        lost, ///< The second run went another way than the first.
    };

    Reason reason = Reason::none;
    int32_t number = 0;   ///< The breakpoint's or the watchpoint's.
    uint64_t address = 0; ///< The running work-item is about to get here.
    uint32_t edits_undone = 0;
};

/// The commands that may have written a byte before the running launch, from the latest.
struct EarlierWriters {
    enum class Memory : uint8_t { unknown, buffer, allocation };
    struct Writer {
        uint64_t launch = 0;         ///< 0 for a transfer.
        std::array<char, 96> name{}; ///< The kernel's or the API call's.
        uint64_t host_pc = 0;        ///< Where that call returned to, if it is known.
        bool is_certain = false;     ///< If not, it only had leave to write the byte.
    };

    Memory memory = Memory::unknown;
    bool host_can_write = false; ///< The host can write the byte with no API call.
    bool has_more = false;       ///< There are earlier writers, or some have been forgotten.
    uint32_t count = 0;
    std::array<Writer, 3> writers{};
};

/// What the engine needs to move a group along with the work-item in focus.
struct Lockstep {
    bool is_on = false;
    bool is_new = false; ///< The engine clears this when it has read `from`.
    CallPath from;       ///< Where the step begins.
    uint32_t depth = 0;  ///< If not 0, lines in deeper calls do not count.
};

/// The running launch's part of the link between the plugin and the engine.
struct TimelineState {
    /// Why the past that is kept begins where it does.
    enum class Beginning : uint8_t { launch, after_fast_groups, after_too_much };

    // The engine writes these.
    uint64_t clock = 0;   ///< The address of the ModuleClock.
    uint64_t routine = 0; ///< The value for that clock's `routine`.
    MemoryExtent code;
    MemoryExtent data; ///< The module's own variables.
    MemoryExtent stacks;
    /// The plugin gives the kernel's thread these registers to make it leave the work-group, and
    /// carry out the errand.
    Registers departure;
    uint64_t turn = 0;
    uint64_t first_item = 0; ///< The serial number of the work-item with which the past begins.
    Beginning beginning = Beginning::launch;
    bool has_past = false; ///< If not, what the running work-group has overwritten is lost.
    Arrival arrival;
    EarlierWriters earlier; ///< Filled in if the launch has not written the value in question.

    // The plugin writes these.
    Moment preempted_at; ///< Where the running work-item is when the plugin switches to another.
    Lockstep lockstep;
    Errand errand;
    uint32_t edit_count = 0; ///< The engine lowers this when it undoes some.
    std::array<Edit, 64> edits{};
};

} // namespace offload
