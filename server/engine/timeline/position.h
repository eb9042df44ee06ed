#pragma once

#include "server/contracts/ticks.h"
#include "server/contracts/timeline.h"

#include <optional>
#include <tuple>

namespace offload::engine {

/// The work-items of the running group.
using GroupItems = std::span<const ItemRecord* const>;

/// Where the running work-item is. Its path is worked out only if someone asks, since that is slow.
class Position {
public:
    /// `frame` is the frame pointer of the function that the kernel has called, and `address` is
    /// where the kernel counts as being.
    Position(const TimelineState& state, uint64_t item, uint64_t frame, uint64_t address)
        : code_(state.code), turn_(state.turn), item_(item),
          laps_(reinterpret_cast<const ModuleClock*>(state.clock)->laps), frame_(frame),
          address_(address) {}

    [[nodiscard]] uint64_t turn() const { return turn_; }
    [[nodiscard]] uint64_t item() const { return item_; }
    [[nodiscard]] uint64_t laps() const { return laps_; }
    [[nodiscard]] uint64_t address() const { return address_; }
    /// The kernel's own registers.
    [[nodiscard]] uint64_t frame_pointer() const { return *reinterpret_cast<uint64_t*>(frame_); }
    [[nodiscard]] uint64_t stack_pointer() const { return frame_ + (2 * sizeof(uint64_t)); }

    [[nodiscard]] const Moment& moment() const {
        if (!moment_) {
            moment_.emplace(turn_, item_, laps_, path());
        }
        return *moment_;
    }
    [[nodiscard]] bool has_reached(const Moment& other) const {
        const auto order =
            std::tie(turn_, item_, laps_) <=> std::tie(other.turn, other.item, other.laps);
        return std::is_eq(order) ? moment().path >= other.path : std::is_gt(order);
    }

private:
    struct Link {
        const Link* caller;
        uint64_t return_address;
    };

    [[nodiscard]] CallPath path() const {
        const auto* innermost = reinterpret_cast<const Link*>(frame_pointer());
        size_t callers = 0;
        for (const Link* link = innermost; link->return_address - code_.address < code_.size;
             link = link->caller) {
            ++callers;
        }
        CallPath path;
        path.depth = static_cast<uint32_t>(std::min(callers + 1, path.offsets.size()));
        uint64_t address = address_;
        const Link* link = innermost;
        for (size_t level = callers + 1; level-- > 0; link = link->caller) {
            if (level < path.depth) {
                path.offsets[level] = static_cast<uint32_t>(address - code_.address);
            }
            address = link->return_address - 1;
        }
        return path;
    }

    MemoryExtent code_;
    uint64_t turn_;
    uint64_t item_;
    uint64_t laps_;
    uint64_t frame_;
    uint64_t address_;
    mutable std::optional<Moment> moment_;
};

inline bool can_run(const ItemRecord& item) {
    return item.state != ItemState::waiting && item.state != ItemState::finished;
}

inline bool overlaps(const MemoryExtent& one, const MemoryExtent& other) {
    return one.address < other.address + other.size && other.address < one.address + one.size;
}

} // namespace offload::engine
