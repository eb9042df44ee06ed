// AddressSanitizer must be told of each change of stack. In an ordinary build this does nothing.
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define OFFLOAD_HAS_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define OFFLOAD_HAS_ASAN
#endif
#endif

#ifdef OFFLOAD_HAS_ASAN
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#endif

namespace offload::engine {

#ifdef OFFLOAD_HAS_ASAN
class SanitizedStack {
public:
    void adopt_threads() {
        pthread_attr_t attributes;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &bottom_, &size_);
        pthread_attr_destroy(&attributes);
    }
    /// A fiber never returns from its frames, so they are still poisoned when the next one starts.
    void reuse(void* bottom, size_t size) {
        __asan_unpoison_memory_region(bottom_ = bottom, size_ = size);
    }
    void approach(void** saved) const { __sanitizer_start_switch_fiber(saved, bottom_, size_); }
    static void arrive(void* saved) { __sanitizer_finish_switch_fiber(saved, nullptr, nullptr); }

private:
    void* bottom_ = nullptr;
    size_t size_ = 0;
};
#else
struct SanitizedStack {
    void adopt_threads() {}
    void reuse(void* /*bottom*/, size_t /*size*/) {}
    void approach(void** /*saved*/) const {}
    static void arrive(void* /*saved*/) {}
};
#endif

} // namespace offload::engine
