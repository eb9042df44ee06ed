#include "server/engine/timeline/lookout.h"

#include <ranges>
#include <utility>

namespace offload::engine {

namespace {

std::string_view bytes_at(const MemoryExtent& extent) {
    return {reinterpret_cast<const char*>(extent.address), extent.size};
}

} // namespace

void Trail::on_tick(const Tick& tick, const Position& position) {
    if (position.item() != item_ || (tick.kind != TickKind::line && tick.kind != TickKind::entry)) {
        return;
    }
    const Moment& now = position.moment();
    while (!lines_.empty() && lines_.back().path.depth >= now.path.depth) {
        lines_.pop_back();
    }
    if (tick.kind == TickKind::line) {
        last_ = lines_.emplace_back(now);
    }
}

std::optional<Moment> Trail::last_line() const {
    return last_;
}

std::optional<Moment> Trail::line_in_frame(const CallPath& path, uint32_t depth) const {
    for (const Moment& line : std::views::reverse(lines_)) {
        const uint32_t callers = line.path.depth - 1;
        if (callers < depth &&
            std::ranges::equal(line.path.outermost(callers), path.outermost(callers))) {
            return line;
        }
    }
    return std::nullopt;
}

/// As in a step forwards, other work-items cannot end a step backwards.
bool Lookout::counts(const Position& position) const {
    return position.item() == errand_.item || errand_.goal == Errand::Goal::hit ||
           errand_.goal == Errand::Goal::origin;
}

void Lookout::settle() {
    if (asked_at_ && errand_.held != 0) {
        hits_[0] = {Arrival::Reason::breakpoint, errand_.held, *asked_at_};
    }
    asked_at_.reset();
    errand_.asks = false;
    for (const Change& change : changes_) {
        if (bytes_at(change.extent) != change.before) {
            hits_[1 + change.watch] = {Arrival::Reason::watchpoint,
                                       errand_.watches[change.watch].number, change.moment};
        }
    }
    changes_.clear();
}

void Lookout::test_breakpoints(const Position& position) {
    using Test = Errand::Breakpoint::Test;
    for (size_t index = 0; index < errand_.breakpoint_count; ++index) {
        const Errand::Breakpoint& breakpoint = errand_.breakpoints[index];
        if (breakpoint.address != position.address()) {
            continue;
        }
        if (breakpoint.test == Test::by_gdb) {
            asked_at_ = position.moment();
            errand_.asks = true;
            errand_.held = 0;
        } else if (breakpoint.test == Test::none ||
                   evaluate(gates_.gates[index], position.frame_pointer(),
                            position.stack_pointer())) {
            hits_[0] = {Arrival::Reason::breakpoint, breakpoint.number, position.moment()};
        }
    }
}

void Lookout::on_tick(const Tick& tick, const Position& position) {
    settle();
    if (tick.can_stop() && counts(position)) {
        test_breakpoints(position);
    }
    if (tick.kind != TickKind::entry || position.item() != errand_.item) {
        return;
    }
    // What was written to the new frame's addresses belonged to an earlier frame.
    const MemoryExtent frame{position.stack_pointer(),
                             position.frame_pointer() - position.stack_pointer()};
    for (size_t index = 0; index < watches().size(); ++index) {
        if (overlaps(watches()[index].extent, frame)) {
            hits_[1 + index].reset();
        }
    }
}

void Lookout::on_write(const MemoryExtent& extent, const Position& position) {
    // Work-items use the same stacks one after the other.
    if (!counts(position) || (position.item() != errand_.item && overlaps(extent, stacks_))) {
        return;
    }
    settle();
    for (size_t index = 0; index < watches().size(); ++index) {
        const MemoryExtent& watched = watches()[index].extent;
        if (!overlaps(watched, extent)) {
            continue;
        }
        if (errand_.goal == Errand::Goal::origin) {
            hits_[1 + index] = {Arrival::Reason::write, 0, position.moment()};
            continue;
        }
        const uint64_t begin = std::max(watched.address, extent.address);
        const MemoryExtent both{
            begin, std::min(watched.address + watched.size, extent.address + extent.size) - begin};
        changes_.push_back({index, position.moment(), both, std::string(bytes_at(both))});
    }
}

void Lookout::on_edit(const Edit& edit) {
    settle();
    if (errand_.goal == Errand::Goal::origin && overlaps(edit.extent, watches()[0].extent)) {
        hits_[1] = {Arrival::Reason::edit, 0, edit.moment};
    }
}

std::optional<Lookout::Hit> Lookout::conclude() {
    settle();
    return std::ranges::max(
        hits_, {}, [](const std::optional<Hit>& hit) { return hit ? hit->moment : Moment{}; });
}

} // namespace offload::engine
