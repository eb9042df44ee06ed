#define UNARY_LANES(n, name, T)                                                                    \
    OVERLOAD T##n name(T##n x) {                                                                   \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            x[lane] = name(x[lane]);                                                               \
        }                                                                                          \
        return x;                                                                                  \
    }

#define BINARY_LANES(n, name, T)                                                                   \
    OVERLOAD T##n name(T##n x, T##n y) {                                                           \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            x[lane] = name(x[lane], y[lane]);                                                      \
        }                                                                                          \
        return x;                                                                                  \
    }

#define MAD_HI(n, T)                                                                               \
    OVERLOAD T##n mul_hi(T##n, T##n);                                                              \
    OVERLOAD T##n mad_hi(T##n a, T##n b, T##n c) { return mul_hi(a, b) + c; }

#define INTEGER(T)                                                                                 \
    OVERLOAD T ctz(T x) { return x == 0 ? 8 * sizeof x : __builtin_ctzl(x); }                      \
    FOR_VECTORS(UNARY_LANES, ctz, T)                                                               \
    MAD_HI(, T)                                                                                    \
    FOR_VECTORS(MAD_HI, T)

FOR_INTEGERS(INTEGER)

#define SMOOTHSTEP(n, T)                                                                           \
    OVERLOAD T##n smoothstep(T##n, T##n, T##n);                                                    \
    OVERLOAD T##n smoothstep(T low, T high, T##n x) {                                              \
        return smoothstep((T##n)low, (T##n)high, x);                                               \
    }

FOR_VECTORS(SMOOTHSTEP, float)
FOR_VECTORS(SMOOTHSTEP, double)

// libclc flushes subnormal results of these, and its tgamma is outside the allowed error.
#define UNARY_FROM_LIBM(name, T, symbol)                                                           \
    T libm_##symbol(T) __asm__(#symbol);                                                           \
    OVERLOAD T name(T x) { return libm_##symbol(x); }                                              \
    FOR_VECTORS(UNARY_LANES, name, T)

#define BINARY_FROM_LIBM(name, T, symbol)                                                          \
    T libm_##symbol(T, T) __asm__(#symbol);                                                        \
    OVERLOAD T name(T x, T y) { return libm_##symbol(x, y); }                                      \
    FOR_VECTORS(BINARY_LANES, name, T)

UNARY_FROM_LIBM(exp, float, expf)
UNARY_FROM_LIBM(exp2, float, exp2f)
UNARY_FROM_LIBM(erfc, float, erfcf)
UNARY_FROM_LIBM(tgamma, float, tgammaf)
UNARY_FROM_LIBM(tgamma, double, tgamma)
BINARY_FROM_LIBM(fmod, float, fmodf)
BINARY_FROM_LIBM(remainder, float, remainderf)
