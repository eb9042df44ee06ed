#include "gdb-plugin/executor/group/items.h"

#include "gdb-plugin/executor/state/fast_copy.h"
#include "gdb-plugin/gdb/expressions.h"

#include <cstring>
#include <sys/ptrace.h>
#include <sys/user.h>

namespace offload::plugin {

namespace {

/// Enough bytes for the agent's frames below a kernel's, including the vector registers that are
/// saved for a preempted work-item.
constexpr uint64_t agent_frame_bytes = 2048;

bool is_user_line(const Agent& agent, uint64_t pc, const gdb::Place& place) {
    return agent.is_kernel_code(pc) && place.line != 0 && !is_library_header(place.file);
}

} // namespace

std::vector<Item> read_items(const Agent& agent) {
    if (fast_copy_frame(agent)) {
        throw Error("This work-group runs as optimised code, so its work-items cannot be shown.");
    }
    const DebuggerState state = agent.state();
    const WorkItemIds ids = agent.ids();
    const Size3 size = std::to_array(ids.local_size);
    std::vector<Item> items(size[0] * size[1] * size[2]);
    const std::string bytes = gdb::read_memory(state.items, items.size() * state.item_stride);
    for (size_t index = 0; index < items.size(); ++index) {
        Item& item = items[index];
        std::memcpy(static_cast<void*>(static_cast<ItemRecord*>(&item)),
                    &bytes[index * state.item_stride], sizeof(ItemRecord));
        item.index = index;
        item.is_current = item.serial == state.item;
        item.state = item.is_current ? ItemState::ready : item.state;
        for (size_t axis = 0; axis < size.size(); ++axis) {
            item.global_id[axis] =
                ids.global_id[axis] - ids.local_id[axis] + unflatten(index, size)[axis];
        }
    }
    return items;
}

Registers user_frame(const Agent& agent, const Item& item) {
    std::optional<Registers> innermost;
    for (uint64_t frame = item.frame;;) {
        const auto [bp, pc] = gdb::read<std::array<uint64_t, 2>>(frame);
        const Registers caller{pc, frame + (2 * sizeof(uint64_t)), bp};
        if (is_user_line(agent, pc, gdb::place_of(pc - 1))) {
            return caller;
        }
        if (!agent.is_kernel_code(pc) || bp <= frame) {
            return innermost.value_or(caller);
        }
        innermost = innermost.value_or(caller);
        frame = bp;
    }
}

std::optional<gdb::Frame> current_user_frame(const Agent& agent) {
    return gdb::find_frame(
        [&](const gdb::Frame& frame) { return is_user_line(agent, frame.pc, frame.place); });
}

Registers read_registers() {
    return {gdb::read_register("pc"), gdb::read_register("sp"), gdb::read_register("rbp")};
}

void write_registers(const Registers& registers) {
    gdb::write_register("rip", registers.pc);
    gdb::write_register("rsp", registers.sp);
    gdb::write_register("rbp", registers.bp);
}

uint64_t past_trap(uint64_t pc) {
    return pc + (gdb::read<uint8_t>(pc) == gate_nop ? 1 : 0);
}

View::View(Agent& agent, const Item& item)
    : agent_(agent), real_(read_registers()), shown_(user_frame(agent, item)) {
    below_ = gdb::read_memory(item.frame - agent_frame_bytes,
                              shown_.sp - item.frame + agent_frame_bytes);
    // One byte before the return address is inside the call instruction. That address is on the
    // barrier's line, and cannot have a breakpoint.
    write_registers({shown_.pc - 1, shown_.sp, shown_.bp});
    agent_.view(item.index);
}

View::~View() {
    agent_.view(std::nullopt);
    try {
        if (real_) {
            gdb::write_memory(shown_.sp - below_.size(), below_.data(), below_.size());
            write_registers(*real_);
        }
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the program has gone.
    }
}

void View::rejoin() {
    gdb::write_memory(shown_.sp - below_.size(), below_.data(), below_.size());
    agent_.write_state(&DebuggerState::real, Registers{past_trap(real_->pc), real_->sp, real_->bp});
    real_.reset();
    // gdb is in the middle of resuming, and would fail if it saw the registers change. So we set
    // them with ptrace.
    user_regs_struct registers{};
    const int thread = agent_.state().thread;
    const bool read = ptrace(PTRACE_GETREGS, thread, nullptr, &registers) == 0;
    registers.rip = agent_.state().rejoin;
    registers.rsp = shown_.sp - sizeof(uint64_t);
    registers.rbp = shown_.bp;
    if (!read || ptrace(PTRACE_SETREGS, thread, nullptr, &registers) != 0) {
        throw Error("cannot set the registers of the kernel's thread");
    }
}

} // namespace offload::plugin
