#include "server/agent/page_watch/stepper.h"

#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

#include <utility>

namespace offload::agent::page_watch {

namespace {

constexpr greg_t trap_flag = 0x100;
/// We cannot step over `pushf`, because it would show the trap flag to the program.
constexpr uint8_t push_flags_byte = 0x9c;

std::optional<Instruction> instruction_at(const mcontext_t& machine) {
    return Instruction::decode(reinterpret_cast<const void*>(pc_of(machine)), pc_of(machine));
}

} // namespace

bool Stepper::is_in_copy(const mcontext_t& machine) const {
    return copy_ != nullptr && pc_of(machine) - reinterpret_cast<uintptr_t>(copy_) < sizeof *copy_;
}

Stepper::Start Stepper::start(mcontext_t& machine) {
    // One instruction may fault on several pages.
    if (sets_trap_flag_ || is_in_copy(machine)) {
        return Start::started;
    }
    if (debugger::state().attached_pid == 0) {
        if (*reinterpret_cast<const uint8_t*>(pc_of(machine)) == push_flags_byte) {
            return Start::impossible;
        }
        machine.gregs[REG_EFL] |= trap_flag;
        sets_trap_flag_ = true;
        return Start::started;
    }
    if (copy_ == nullptr) {
        void* memory =
            mmap(nullptr, page_size, all_rights | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        copy_ = memory != MAP_FAILED ? static_cast<Instruction::Bytes*>(memory) : nullptr;
    }
    const auto instruction = instruction_at(machine);
    // gdb has a breakpoint here when it is stepping through this code itself.
    if (copy_ == nullptr || !instruction || instruction->first_byte() == breakpoint_byte) {
        return Start::impossible;
    }
    if (instruction->is_branch()) {
        return Start::is_branch;
    }
    loan_ = instruction->copy_with_trap(*copy_, machine);
    original_ = {instruction->address(), instruction->next()};
    machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(copy_);
    return Start::started;
}

void Stepper::take_branch(mcontext_t& machine) {
    if (const auto instruction = instruction_at(machine)) {
        instruction->take_branch(machine);
    }
}

bool Stepper::is_end(const siginfo_t& info, const mcontext_t& machine) const {
    if (info.si_signo == SIGTRAP) {
        return sets_trap_flag_ && info.si_code == TRAP_TRACE;
    }
    return info.si_signo == SIGSEGV && info.si_code == SI_KERNEL && is_in_copy(machine) &&
           pc_of(machine) != reinterpret_cast<uintptr_t>(copy_);
}

void Stepper::finish(mcontext_t& machine) {
    if (std::exchange(sets_trap_flag_, false)) {
        machine.gregs[REG_EFL] &= ~trap_flag;
    }
    if (!is_in_copy(machine)) {
        return;
    }
    if (loan_.index >= 0) {
        machine.gregs[loan_.index] = loan_.value;
    }
    const bool has_run = pc_of(machine) != reinterpret_cast<uintptr_t>(copy_);
    machine.gregs[REG_RIP] = static_cast<greg_t>(has_run ? original_.end : original_.begin);
}

} // namespace offload::agent::page_watch
