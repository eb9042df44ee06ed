#include "server/base/mutex.h"

#include "server/base/error.h"

#include <pthread.h>
#include <vector>

namespace offload {

/// All of the process's mutexes.
struct Mutex::Registry {
    std::mutex mutex;
    std::vector<Mutex*> all;

    static Registry& get() {
        // The registry is never destroyed, because exit handlers still lock mutexes.
        static Registry& registry = *new Registry;
        return registry;
    }

private:
    Registry() {
        pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); }, start_child);
    }
    static void start_child();
};

/// Identifies a thread, and releases the thread's mutexes when it is destroyed. `exit` destroys the
/// calling thread's Holder before it runs any exit handler.
struct Mutex::Holder {
    static const Holder* self() {
        thread_local const Holder holder;
        return &holder;
    }

    ~Holder() {
        const std::scoped_lock lock(Registry::get().mutex);
        for (Mutex* each : Registry::get().all) {
            if (each->holder_ == this) {
                each->unlock();
            }
        }
    }
};

void Mutex::Registry::start_child() {
    for (Mutex* each : get().all) {
        if (!each->is_held_by_this_thread()) {
            new (&each->mutex_) std::mutex;
            each->holder_ = nullptr;
        }
    }
    get().mutex.unlock();
}

Mutex::Mutex() {
    const std::scoped_lock lock(Registry::get().mutex);
    Registry::get().all.push_back(this);
}

Mutex::~Mutex() {
    const std::scoped_lock lock(Registry::get().mutex);
    std::erase(Registry::get().all, this);
}

void Mutex::lock() {
    const Holder* self = Holder::self();
    if (holder_.load(std::memory_order_relaxed) == self) {
        throw Error("it was called again before an earlier call on the same thread had returned");
    }
    mutex_.lock();
    holder_.store(self, std::memory_order_relaxed);
}

void Mutex::unlock() {
    holder_.store(nullptr, std::memory_order_relaxed);
    mutex_.unlock();
}

bool Mutex::is_held_by_this_thread() const {
    const Holder* holder = holder_.load(std::memory_order_relaxed);
    return holder != nullptr && holder == Holder::self();
}

} // namespace offload
