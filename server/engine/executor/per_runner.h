#pragma once

namespace offload::agent {

/// Set while a launch runs on several threads.
inline bool runs_in_parallel = false;

/// Points to something of the running launch. Any thread sees the same one, as a signal handler
/// must, except while the launch runs in parallel: then each of its threads has its own.
template <typename Object> class PerRunner {
public:
    static Object*& get() { return runs_in_parallel ? own_ : shared_; }

private:
    static inline Object* shared_ = nullptr;
    static inline thread_local Object* own_ = nullptr;
};

} // namespace offload::agent
