#pragma once

#include <chrono>
#include <ctime>

namespace offload {

/// The calling thread's CPU time, which does not advance while gdb has it stopped.
inline std::chrono::nanoseconds thread_time() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

} // namespace offload
