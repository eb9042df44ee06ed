#pragma once

#include "server/contracts/gate_table.h"
#include "server/engine/timeline/position.h"

#include <string>
#include <vector>

namespace offload::engine {

/// Notes the lines that one work-item starts, while a part of the launch runs again.
class Trail {
public:
    explicit Trail(uint64_t item) : item_(item) {}

    void on_tick(const Tick& tick, const Position& position);
    [[nodiscard]] std::optional<Moment> last_line() const;
    /// The start of the current line in the innermost frame that `path` leads through, counting
    /// only its first `depth` frames.
    [[nodiscard]] std::optional<Moment> line_in_frame(const CallPath& path, uint32_t depth) const;

private:
    uint64_t item_;
    std::vector<Moment> lines_; ///< The latest in each frame, from the outermost.
    std::optional<Moment> last_;
};

/// Notes the last breakpoint or watched write, while a part of the launch runs again.
class Lookout {
public:
    struct Hit {
        Arrival::Reason reason = Arrival::Reason::none;
        int32_t number = 0;
        Moment moment;
    };

    Lookout(TimelineState& state, const GateTable& gates)
        : errand_(state.errand), gates_(gates), stacks_(state.stacks) {}

    void on_tick(const Tick& tick, const Position& position);
    /// Call this before the write is made.
    void on_write(const MemoryExtent& extent, const Position& position);
    void on_edit(const Edit& edit);
    /// The last hit so far.
    std::optional<Hit> conclude();

private:
    [[nodiscard]] std::span<const Errand::Watch> watches() const {
        return std::span(errand_.watches).first(errand_.watch_count);
    }
    [[nodiscard]] bool counts(const Position& position) const;
    void test_breakpoints(const Position& position);
    /// Decides about a hit that had to wait for the write to be made, or for gdb's answer.
    void settle();

    Errand& errand_;
    const GateTable& gates_;
    MemoryExtent stacks_;
    /// The last hit of the breakpoints, and then of each watch.
    std::array<std::optional<Hit>, 1 + std::tuple_size_v<decltype(Errand::watches)>> hits_;
    std::optional<Moment> asked_at_;
    struct Change {
        size_t watch = 0;
        Moment moment;
        MemoryExtent extent;
        std::string before;
    };
    std::vector<Change> changes_;
};

} // namespace offload::engine
