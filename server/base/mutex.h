#pragma once

#include <atomic>
#include <mutex>

namespace offload {

/// A mutex for the agent's state, which lives in a process that we do not control. It is not
/// recursive: locking it twice on one thread throws Error, where a plain mutex would hang.
///
/// Two things that programs do would leave a plain mutex locked for good, and both release this
/// one. A `fork` leaves the holder behind in the parent. A signal handler that calls `exit` never
/// returns to the code that it interrupted, while the exit handlers go on to call the agent.
class Mutex {
public:
    Mutex();
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;
    ~Mutex();

    void lock();
    void unlock();
    [[nodiscard]] bool is_held_by_this_thread() const;

private:
    struct Registry;
    struct Holder;

    std::mutex mutex_;
    std::atomic<const Holder*> holder_ = nullptr;
};

} // namespace offload
