#include "server/engine/executor/interrupts.h"

#include "server/base/shared.h"
#include "server/contracts/gate_table.h"
#include "server/engine/executor/work_group.h"

namespace {
/// One gdb debugs the whole process, so one table serves every engine in it.
offload::GateTable* table = nullptr;
} // namespace

extern "C" {

void offload_preempt();
void offload_rejoin();
const offload::Registers* offload_real_registers = nullptr;

bool offload_gate_skips(uint64_t address, uint64_t frame_pointer, uint64_t stack_pointer) {
    return are_all_false(table->index, address, frame_pointer, stack_pointer);
}

void offload_preempted(uint64_t frame) {
    offload::engine::WorkGroup::running().preempt(frame);
}

} // extern "C"

namespace offload::engine {

void publish_interrupts(DebuggerState& state) {
    forget_readable_pages();
    offload_real_registers = &state.real;
    static auto& made = lasting<GateTable>();
    table = &made;
    state.gates = reinterpret_cast<uintptr_t>(table);
    state.preempt = reinterpret_cast<uintptr_t>(offload_preempt);
    state.rejoin = reinterpret_cast<uintptr_t>(offload_rejoin);
}

} // namespace offload::engine
