// We mark the runtime's threads and the agent's through their signal masks, to tell them from the
// program's. A marked thread blocks the first of these signals but not the second. The second is
// needed because a thread of the program may block every signal.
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
