#include "gdb-plugin/executor/travel/edits.h"

#include "gdb-plugin/gdb/user_actions.h"

#include <fmt/core.h>
#include <utility>

namespace offload::plugin {

namespace {

/// Copying more would delay the first stop in each launch noticeably.
constexpr uint64_t most_bytes_copied = uint64_t{8} << 20;

} // namespace

Edits::Edits(const Agent& agent, const Group& group) : agent_(agent), group_(group) {
    gdb::on_memory_changed([this](const gdb::Extent& extent) { record(extent); });
    gdb::on_function_call([this](bool begins) { on_function_call(begins); });
}

void Edits::on_stop() {
    const std::optional<Timeline> timeline = Timeline::of(agent_);
    const uint64_t first_item = timeline ? timeline->get(&TimelineState::first_item) : 0;
    if (std::exchange(copied_for_, first_item) == first_item) {
        return;
    }
    copies_.clear();
    warnings_.clear();
    if (first_item == 0) {
        return;
    }
    const DebuggerState state = agent_.state();
    std::vector<MemoryExtent> extents{timeline->get(&TimelineState::data)};
    for (size_t index = 0;
         index < agent_.kernel(state.program, state.kernel).kernel->parameters.size(); ++index) {
        extents.push_back(gdb::read<MemoryExtent>(state.buffers + (index * sizeof(MemoryExtent))));
    }
    std::ranges::sort(extents, {}, &MemoryExtent::size);
    uint64_t total = 0;
    for (const MemoryExtent& extent : extents) {
        total += extent.size;
        try {
            if (extent.size != 0 && total <= most_bytes_copied) {
                copies_[extent.address] = gdb::read_memory(extent.address, extent.size);
            }
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): then the user cannot change it.
        }
    }
}

bool Edits::recall(Edit& edit) const {
    for (const auto& [address, bytes] : copies_) {
        const uint64_t offset = edit.extent.address - address;
        if (offset < bytes.size() && edit.extent.size <= bytes.size() - offset) {
            bytes.copy(reinterpret_cast<char*>(edit.before.data()), edit.extent.size, offset);
            return true;
        }
    }
    return false;
}

void Edits::record(const gdb::Extent& extent) {
    const std::optional<Timeline> timeline = Timeline::of(agent_);
    const std::optional<Moment> now = timeline ? group_.present() : std::nullopt;
    if (!now) {
        return;
    }
    const MemoryExtent stacks = timeline->get(&TimelineState::stacks);
    if (!timeline->is_at_tick(now->path)) {
        warnings_.insert("you changed memory in the middle of a line. A second run makes that "
                         "change only at the start of the next line.");
    }
    for (uint64_t done = 0; done < extent.size; done += Edit::max_bytes) {
        const uint32_t count = timeline->get(&TimelineState::edit_count);
        if (count == std::tuple_size_v<decltype(TimelineState::edits)>) {
            warnings_.insert(fmt::format("only your first {} changes to memory in this launch are "
                                         "undone and made again.",
                                         count));
            return;
        }
        Edit edit{*now, {extent.address + done, std::min(extent.size - done, Edit::max_bytes)}};
        gdb::read_memory(edit.extent.address, edit.extent.size)
            .copy(reinterpret_cast<char*>(edit.after.data()), edit.after.size());
        edit.knows_before = recall(edit);
        if (!edit.knows_before && extent.address - stacks.address >= stacks.size) {
            warnings_.insert(fmt::format(
                "what was at {:#x} before you changed it is not known, so your value may show at "
                "earlier moments too.",
                extent.address));
        }
        gdb::write(timeline->address_of(&TimelineState::edits) + (count * sizeof edit), edit);
        timeline->set(count + 1, &TimelineState::edit_count);
    }
}

/// A call from an expression is no part of the launch, so it must not move the launch's clock.
void Edits::on_function_call(bool begins) {
    const std::optional<Timeline> timeline =
        agent_.work_item() ? Timeline::of(agent_) : std::nullopt;
    if (timeline && begins) {
        clock_before_call_ = gdb::read<ModuleClock>(timeline->clock());
        timeline->set_awake(false);
    } else if (const auto clock = std::exchange(clock_before_call_, {}); timeline && clock) {
        gdb::write(timeline->clock(), *clock);
    }
}

void Edits::warn() {
    for (const std::string& warning : std::exchange(warnings_, {})) {
        gdb::say(warning);
    }
}

} // namespace offload::plugin
