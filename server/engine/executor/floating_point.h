#pragma once

#include <pmmintrin.h>

namespace offload::engine {

/// A device rounds to nearest and never traps, whatever the host has chosen for itself.
class FloatingPointMode {
public:
    explicit FloatingPointMode(bool flush_denormals) {
        _mm_setcsr(_MM_MASK_MASK |
                   (flush_denormals ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
    }
    FloatingPointMode(const FloatingPointMode&) = delete;
    FloatingPointMode& operator=(const FloatingPointMode&) = delete;
    ~FloatingPointMode() { _mm_setcsr(saved_); }

private:
    unsigned saved_ = _mm_getcsr();
};

} // namespace offload::engine
