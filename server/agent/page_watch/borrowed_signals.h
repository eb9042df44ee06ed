#pragma once

#include "server/agent/page_watch/signals.h"

#include <array>

namespace offload::agent::page_watch {

/// Replaces the program's signal handlers with one of ours for a while. Nothing here allocates.
class BorrowedSignals {
public:
    /// Takes SIGSEGV, SIGTRAP and SIGSYS, which a window's traps cause, and every other signal that
    /// has a handler.
    void borrow(Handler handler);
    /// Gives back every signal except the three that traps cause.
    void return_others();
    void return_traps();
    /// Restores the program's old handler even if a newer one has replaced ours. This is needed
    /// when the newer handler passes its signals on to ours.
    void force_back(int signal);

    static bool is_trap(int signal) {
        return signal == SIGSEGV || signal == SIGTRAP || signal == SIGSYS;
    }

private:
    void give_back(bool traps);

    Handler handler_ = nullptr;
    std::array<struct sigaction, NSIG> before_{};
    std::array<bool, NSIG> borrowed_{};
};

} // namespace offload::agent::page_watch
