#include "server/agent/page_watch/borrowed_signals.h"

#include <utility>

namespace offload::agent::page_watch {

void BorrowedSignals::borrow(Handler handler) {
    handler_ = handler;
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction& before = before_[signal];
        struct sigaction found{};
        // A window that another thread closed has left our handler in place for the traps.
        if (sigaction(signal, nullptr, &found) != 0 || found.sa_sigaction == handler ||
            !(is_trap(signal) || has_handler(found))) {
            continue;
        }
        before = found;
        struct sigaction ours{};
        ours.sa_sigaction = handler;
        sigfillset(&ours.sa_mask);
        // These flags take effect before any handler runs, so they have to stay the program's.
        ours.sa_flags = SA_SIGINFO | SA_ONSTACK |
                        (before.sa_flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT));
        borrowed_[signal] = sigaction(signal, &ours, nullptr) == 0;
    }
}

void BorrowedSignals::give_back(bool traps) {
    for (int signal = 1; signal < NSIG; ++signal) {
        if (is_trap(signal) == traps && std::exchange(borrowed_[signal], false)) {
            uninstall(signal, handler_, before_[signal]);
        }
    }
}

void BorrowedSignals::return_others() {
    give_back(false);
}

void BorrowedSignals::return_traps() {
    give_back(true);
}

void BorrowedSignals::force_back(int signal) {
    borrowed_[signal] = false;
    sigaction(signal, &before_[signal], nullptr);
}

} // namespace offload::agent::page_watch
