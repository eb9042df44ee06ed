// The runtime's threads and the agent's are told from the program's by their signal masks: they
// block the first of these signals, and not the second. A thread that blocks both blocks them all.
#pragma once

#include <csignal>

namespace offload::agent {

inline int mark_signal() {
    return SIGRTMAX - 5;
}

inline int signal_beside_mark() {
    return mark_signal() + 1;
}

} // namespace offload::agent
