// The runtime's threads and the agent's are told from the program's by their signal masks: they
// block the first of these signals, and not the second. A thread that blocks both blocks them all.
#pragma once

#include <csignal>

namespace offload {

inline int mark_signal() {
    return SIGRTMAX - 5;
}

inline int signal_beside_mark() {
    return mark_signal() + 1;
}

inline bool has_runtime_mark(const sigset_t& mask) {
    return sigismember(&mask, mark_signal()) == 1 && sigismember(&mask, signal_beside_mark()) == 0;
}

} // namespace offload
