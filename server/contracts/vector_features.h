#pragma once

#include <string>

namespace offload {

/// Whether kernels are compiled with AVX2 and fused multiply-adds on this processor.
inline bool has_avx2_and_fma() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

/// The instructions that a vector copy uses on this processor, in LLVM's words. It is empty if the
/// processor has too few to make one worthwhile.
inline std::string vector_features() {
    if (!has_avx2_and_fma() || !__builtin_cpu_supports("bmi2")) {
        return "";
    }
    const std::string common = "+avx2,+fma,+f16c,+bmi,+bmi2,+popcnt";
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq")
               ? common + ",+avx512f,+avx512vl,+avx512bw,+avx512dq,+evex512"
               : common;
}

} // namespace offload
