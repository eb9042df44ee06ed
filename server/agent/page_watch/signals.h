// Helpers for signal handlers. Except for `own_signal_stack`, none allocates or takes a lock.
#pragma once

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ucontext.h>

namespace offload::agent::page_watch {

using Handler = void (*)(int, siginfo_t*, void*);

/// Leaves errno as the interrupted code had it.
class KeptErrno {
public:
    KeptErrno() = default;
    KeptErrno(const KeptErrno&) = delete;
    KeptErrno& operator=(const KeptErrno&) = delete;
    ~KeptErrno() { errno = error_; }

private:
    int error_ = errno;
};

inline bool has_handler(const struct sigaction& action) {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

inline uintptr_t pc_of(const mcontext_t& machine) {
    return static_cast<uintptr_t>(machine.gregs[REG_RIP]);
}

/// Whether a page fault was caused by a write.
inline bool is_write(const mcontext_t& machine) {
    constexpr greg_t write_bit = 2;
    return (machine.gregs[REG_ERR] & write_bit) != 0;
}

/// Makes the signal come again when the handler returns, to whichever handler is in place by then.
void deliver_again(const siginfo_t& info);
/// Puts `before` back, unless somebody has replaced `ours` in the meantime.
void uninstall(int signal, Handler ours, const struct sigaction& before);
/// Returns this thread's signal stack, whose `ss_sp` is null if there is no room. The first call on
/// a thread allocates, so a signal handler must not call this.
stack_t own_signal_stack();
/// Whether the code may be inside malloc or hold one of the C library's locks.
bool is_in_c_library(uintptr_t pc);
bool is_in_executable(uintptr_t pc);

} // namespace offload::agent::page_watch
