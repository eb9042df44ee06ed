// A tick is a place in a kernel at which the engine can be told how far a work-item has come. It is
// a five-byte nop, which the plugin turns into a call while it goes back or steers the group.
#pragma once

#include "server/contracts/gate.h"

#include <algorithm>
#include <span>
#include <vector>

namespace offload {

constexpr std::array<uint8_t, 5> idle_tick{0x0f, 0x1f, 0x44, 0x00, 0x00};

enum class TickKind : uint32_t {
    entry, ///< A function has made its frame, and has not yet stored its parameters.
    line,  ///< A line starts.
    part,  ///< A line goes on, at a place where a breakpoint can be.
    write, ///< A variable of the function is about to be written. Its address is in rdi.
};

/// A row of a module's table of ticks.
struct TickRow {
    int32_t distance; ///< From this row to the tick.
    TickKind kind;
    /// For a write, its size. Otherwise, the bytes between the tick and the nop at which gdb stops.
    uint32_t bytes;
};

struct Tick {
    uint64_t address = 0;
    TickKind kind = TickKind::line;
    uint32_t bytes = 0;

    [[nodiscard]] bool can_stop() const { return kind == TickKind::line || kind == TickKind::part; }
    [[nodiscard]] uint64_t end() const { return address + idle_tick.size(); }
    /// The address by which a moment at this tick is known.
    [[nodiscard]] uint64_t stop() const { return can_stop() ? end() + bytes : address; }
};

/// Returns the ticks in the order of their addresses. `address` is where the program has the rows.
inline std::vector<Tick> decode_ticks(std::span<const TickRow> rows, uint64_t address) {
    std::vector<Tick> ticks;
    for (const TickRow& row : rows) {
        ticks.push_back({address + static_cast<uint64_t>(row.distance), row.kind, row.bytes});
        address += sizeof row;
    }
    std::ranges::sort(ticks, {}, &Tick::address);
    return ticks;
}

/// The copy that gdb steps in exports one of these, under the name `clock_symbol`.
struct ModuleClock {
    uint64_t laps;    ///< Each jump to an earlier address adds one.
    uint64_t routine; ///< Where `stub` goes on to. While this is 0, it returns at once.
    uint64_t stub;    ///< What a tick calls.
    uint64_t rows;    ///< The address of the TickRows.
    uint64_t rows_end;
};
constexpr const char* clock_symbol = "gdb_offload_clock";

} // namespace offload
