#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/contracts/ticks.h"
#include "server/contracts/timeline.h"

namespace offload::plugin {

/// The plugin's view of the running launch's TimelineState. It holds for one launch only.
class Timeline {
public:
    /// Returns nothing if no launch is running.
    static std::optional<Timeline> of(const Agent& agent);

    /// The address of a member. Further arguments lead into that member.
    template <typename... Members> [[nodiscard]] uint64_t address_of(Members... members) const {
        return address_ + (reinterpret_cast<uintptr_t>(&(layout().*....*members)) -
                           reinterpret_cast<uintptr_t>(&layout()));
    }
    template <typename... Members> [[nodiscard]] auto get(Members... members) const {
        return gdb::read<std::remove_cvref_t<decltype((layout().*....*members))>>(
            address_of(members...));
    }
    template <typename Value, typename... Members>
    void set(const Value& value, Members... members) const {
        static_assert(
            std::is_same_v<Value, std::remove_cvref_t<decltype((layout().*....*members))>>);
        gdb::write(address_of(members...), value);
    }

    [[nodiscard]] uint64_t clock() const { return get(&TimelineState::clock); }
    /// Makes ticks that have been turned into calls reach the engine, or return at once.
    void set_awake(bool is_awake) const;
    /// The path to one of the selected thread's frames, which must be in the kernel's code.
    [[nodiscard]] CallPath path_to(const gdb::Frame& frame) const;
    /// The moment at which the running work-item is at the end of that path.
    [[nodiscard]] Moment moment_at(const CallPath& path) const;
    /// The address at which a path ends.
    [[nodiscard]] uint64_t end_of(const CallPath& path) const;
    [[nodiscard]] bool is_at_tick(const CallPath& path) const;
    /// The module's ticks, by address.
    [[nodiscard]] const std::vector<Tick>& ticks() const;
    /// The last tick that can stop at or before the address; null if there is none.
    [[nodiscard]] const Tick* tick_before(uint64_t address) const;

private:
    Timeline(const Agent& agent, uint64_t address) : agent_(&agent), address_(address) {}
    static const TimelineState& layout();

    const Agent* agent_;
    uint64_t address_;
    mutable std::optional<std::vector<Tick>> ticks_;
};

} // namespace offload::plugin
