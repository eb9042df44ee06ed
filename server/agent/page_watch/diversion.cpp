#include "server/agent/page_watch/diversion.h"

#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

#include <algorithm>
#include <array>

namespace {

using offload::agent::page_watch::Errand;

/// What diversion.S pushes, and later pops.
struct SavedRegisters {
    std::array<greg_t, REG_RSP> general;
    greg_t flags;
    greg_t pc;
};

struct Pending {
    Errand errand;
    mcontext_t machine;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Pending pending{};

} // namespace

extern "C" {

void offload_diversion();

void offload_run_errand(SavedRegisters* saved) noexcept {
    const offload::agent::page_watch::KeptErrno error;
    Pending taken = pending;
    saved->pc = taken.machine.gregs[REG_RIP];
    // gdb may have been single-stepping, and its trap flag is not the program's.
    constexpr greg_t trap_flag = 0x100;
    saved->flags &= ~trap_flag;
    try {
        taken.errand(taken.machine);
    } catch (const std::exception& failure) {
        offload::agent::debugger::remark(std::string("an access was not checked: ") +
                                         failure.what());
    }
    std::copy_n(taken.machine.gregs, saved->general.size(), saved->general.begin());
    saved->pc = taken.machine.gregs[REG_RIP];
}

} // extern "C"

namespace offload::agent::page_watch {

void divert(mcontext_t& machine, Errand errand) {
    pending = {errand, machine};
    machine.gregs[REG_RIP] = reinterpret_cast<greg_t>(&offload_diversion);
}

} // namespace offload::agent::page_watch
