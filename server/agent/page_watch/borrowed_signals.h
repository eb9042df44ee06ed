#pragma once

#include "server/agent/page_watch/signals.h"

#include <array>

namespace offload::agent::page_watch {

/// Replaces the program's signal handlers with one of ours for a while. Nothing here allocates.
class BorrowedSignals {
public:
    /// Takes the three signals that a window causes, and every other that has a handler.
    void borrow(Handler handler);
    /// Gives back all but those three.
    void return_others();
    void return_traps();
    /// Gives one back even if a later handler has replaced ours, and has passed the signal to it.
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
