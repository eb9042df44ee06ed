#pragma once

#include "server/agent/page_watch/instruction.h"

#include <csignal>

namespace offload::agent::page_watch {

/// Lets a thread run one instruction and then traps it again. It is used from signal handlers.
///
/// Normally we set the processor's trap flag. gdb would mistake that trap for its own, so under gdb
/// the thread instead runs a copy of the instruction, followed by an instruction that faults.
class Stepper {
public:
    enum class Start : uint8_t { started, is_branch, impossible };

    /// A branch cannot run as a copy, so the caller has to carry it out with `take_branch`.
    Start start(mcontext_t& machine);
    static void take_branch(mcontext_t& machine);
    /// Whether this signal is the trap after the instruction.
    [[nodiscard]] bool is_end(const siginfo_t& info, const mcontext_t& machine) const;
    /// Leaves the thread in the program's own code, whether or not the instruction has run.
    void finish(mcontext_t& machine);

private:
    [[nodiscard]] bool is_in_copy(const mcontext_t& machine) const;

    bool sets_trap_flag_ = false;
    Instruction::Bytes* copy_ = nullptr;
    Span original_;
    Instruction::Loan loan_;
};

} // namespace offload::agent::page_watch
