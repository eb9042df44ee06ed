#pragma once

#include <mutex>
#include <utility>

namespace offload::agent {

/// A value that can only be reached with its mutex held.
template <typename Value> class Shared {
public:
    class Access {
    public:
        explicit Access(Shared& owner) : lock_(owner.mutex_), value_(owner.value_) {}
        Value* operator->() const { return &value_; }
        Value& operator*() const { return value_; }

    private:
        std::unique_lock<std::mutex> lock_;
        Value& value_;
    };

    Access lock() { return Access(*this); }

private:
    std::mutex mutex_;
    Value value_{};
};

/// For statics. They are never destroyed, since programs call OpenCL from their own destructors.
template <typename Value, typename... Arguments> Value& lasting(Arguments&&... arguments) {
    return *new Value(std::forward<Arguments>(arguments)...);
}

} // namespace offload::agent
