// Conversions between floats and the bits of bfloat16s, by Intel's names and by those of DPC++'s
// device library.

OVERLOAD ushort intel_convert_bfloat16_as_ushort(float x) {
    const uint bits = as_uint(x);
    return x != x ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

OVERLOAD float intel_convert_as_bfloat16_float(ushort bits) { return as_float((uint)bits << 16); }

ushort __devicelib_ConvertFToBF16INTEL(const float* x) {
    return intel_convert_bfloat16_as_ushort(*x);
}

float __devicelib_ConvertBF16ToFINTEL(const ushort* bits) {
    return intel_convert_as_bfloat16_float(*bits);
}

#define BFLOAT16_ARRAYS(n, unused)                                                                 \
    void __devicelib_ConvertFToBF16INTELVec##n(const float* from, ushort* to) {                    \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            to[lane] = intel_convert_bfloat16_as_ushort(from[lane]);                               \
        }                                                                                          \
    }                                                                                              \
    void __devicelib_ConvertBF16ToFINTELVec##n(const ushort* from, float* to) {                    \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            to[lane] = intel_convert_as_bfloat16_float(from[lane]);                                \
        }                                                                                          \
    }

BFLOAT16_ARRAYS(1, )
FOR_VECTORS(BFLOAT16_ARRAYS, )

#define BFLOAT16_VECTORS(n, unused)                                                                \
    OVERLOAD ushort##n intel_convert_bfloat16##n##_as_ushort##n(float##n x) {                      \
        BY_LANE(n, ushort, intel_convert_bfloat16_as_ushort(x[lane]))                              \
    }                                                                                              \
    OVERLOAD float##n intel_convert_as_bfloat16##n##_float##n(ushort##n bits) {                    \
        BY_LANE(n, float, intel_convert_as_bfloat16_float(bits[lane]))                             \
    }

FOR_VECTORS(BFLOAT16_VECTORS, )
