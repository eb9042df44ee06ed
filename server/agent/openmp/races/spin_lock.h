#pragma once

#include <atomic>
#include <mutex>
#include <sched.h>

namespace offload::agent::openmp::races {

/// ThreadSanitizer intercepts a real mutex, which makes that far too slow to take for each access.
class SpinLock {
public:
    void lock() {
        while (held_.exchange(true, std::memory_order_acquire)) {
            sched_yield();
        }
    }
    void unlock() { held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> held_ = false;
};

} // namespace offload::agent::openmp::races
