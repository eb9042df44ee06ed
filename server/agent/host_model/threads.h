// Tells the program's threads from the runtime's. A thread blocks one real-time signal for as long
// as it is in an API call, and the threads that the runtime starts meanwhile inherit that.
#pragma once

#include <csignal>

namespace offload::agent {

class RuntimeMark {
public:
    RuntimeMark();
    RuntimeMark(const RuntimeMark&) = delete;
    RuntimeMark& operator=(const RuntimeMark&) = delete;
    ~RuntimeMark();

private:
    sigset_t mask_{};
};

/// Whether each of the program's other threads is blocked until some thread wakes it. The
/// thread with the id `except` is left out too.
bool other_threads_are_blocked(pid_t except = 0);

} // namespace offload::agent
