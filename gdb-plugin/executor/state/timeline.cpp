#include "gdb-plugin/executor/state/timeline.h"

#include <cstring>

namespace offload::plugin {

std::optional<Timeline> Timeline::of(const Agent& agent) {
    const uint64_t address = agent.state().timeline;
    return address != 0 ? std::optional(Timeline(agent, address)) : std::nullopt;
}

const TimelineState& Timeline::layout() {
    static const TimelineState instance;
    return instance;
}

void Timeline::set_awake(bool is_awake) const {
    set(uint64_t{0}, &TimelineState::wake_at);
    gdb::write<uint64_t>(clock() + offsetof(ModuleClock, routine),
                         is_awake ? get(&TimelineState::routine) : 0);
}

const std::vector<Tick>& Timeline::ticks() const {
    if (!ticks_) {
        const auto module = gdb::read<ModuleClock>(clock());
        std::vector<TickRow> rows((module.rows_end - module.rows) / sizeof(TickRow));
        if (!rows.empty()) {
            const std::string bytes = gdb::read_memory(module.rows, rows.size() * sizeof(TickRow));
            std::memcpy(rows.data(), bytes.data(), bytes.size());
        }
        ticks_ = decode_ticks(rows, module.rows);
    }
    return *ticks_;
}

const Tick* Timeline::tick_before(uint64_t address) const {
    auto after = std::ranges::upper_bound(ticks(), address, {}, &Tick::stop);
    while (after != ticks().begin()) {
        if ((--after)->can_stop()) {
            return &*after;
        }
    }
    return nullptr;
}

CallPath Timeline::path_to(const gdb::Frame& frame) const {
    // An inlined function's frame has the same address as its caller's.
    uint64_t address = frame.pc == gdb::read_register("pc") ? frame.pc : frame.pc - 1;
    // A work-item that has given way at a line goes on from just after that line's nop.
    if (const Tick* tick = tick_before(address); tick != nullptr && tick->stop() + 1 == address) {
        --address;
    }
    // gdb may leave frames out, so we follow the frame pointers, as the engine does.
    const MemoryExtent code = get(&TimelineState::code);
    std::vector<uint32_t> offsets;
    for (uint64_t link = gdb::read_register("rbp", frame.level);
         address - code.address < code.size;) {
        offsets.push_back(static_cast<uint32_t>(address - code.address));
        const auto [caller, return_address] = gdb::read<std::array<uint64_t, 2>>(link);
        address = caller > link ? return_address - 1 : 0;
        link = caller;
    }
    CallPath path;
    path.depth = static_cast<uint32_t>(std::min(offsets.size(), path.offsets.size()));
    std::copy_n(offsets.rbegin(), path.depth, path.offsets.begin());
    return path;
}

Moment Timeline::moment_at(const CallPath& path) const {
    return {get(&TimelineState::turn), agent_->state().item, gdb::read<ModuleClock>(clock()).laps,
            path};
}

uint64_t Timeline::end_of(const CallPath& path) const {
    return get(&TimelineState::code).address + path.offsets.at(path.depth - 1);
}

bool Timeline::is_at_tick(const CallPath& path) const {
    const Tick* tick = tick_before(end_of(path));
    return tick != nullptr && tick->stop() == end_of(path);
}

} // namespace offload::plugin
