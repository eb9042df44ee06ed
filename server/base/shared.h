#pragma once

#include "server/base/mutex.h"

#include <utility>

namespace offload {

/// A value that can only be reached with its mutex held.
template <typename Value> class Shared {
public:
    class Access {
    public:
        explicit Access(Shared& owner) : lock_(owner.mutex_), value_(owner.value_) {}
        Value* operator->() const { return &value_; }
        Value& operator*() const { return value_; }

    private:
        std::unique_lock<Mutex> lock_;
        Value& value_;
    };

    Access lock() { return Access(*this); }
    /// This is for a signal handler, which must not lock. The caller must know that nothing else is
    /// using the value.
    Value& without_lock() { return value_; }

private:
    Mutex mutex_;
    Value value_{};
};

/// Makes an object that is never destroyed, for use as a static. Programs call OpenCL from their
/// own destructors, which may run after ours.
template <typename Value, typename... Arguments> Value& lasting(Arguments&&... arguments) {
    return *new Value(std::forward<Arguments>(arguments)...);
}

} // namespace offload
