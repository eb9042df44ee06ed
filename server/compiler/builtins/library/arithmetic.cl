#define UNARY_LANES(n, name, T)                                                                    \
    OVERLOAD T##n name(T##n x) {                                                                   \
        for (int lane = 0; lane < n; ++lane) {                                                     \
            x[lane] = name(x[lane]);                                                               \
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

// libclc's clamp lets a NaN through, and its normalize of one number loses it.
#define CLAMP(n, T)                                                                                \
    OVERLOAD T##n clamp(T##n x, T##n low, T##n high) {                                             \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);                 \
    }

#define VECTOR_CLAMPS(n, T)                                                                        \
    CLAMP(n, T)                                                                                    \
    OVERLOAD T##n clamp(T##n x, T low, T high) { return clamp(x, (T##n)low, (T##n)high); }

#define FLOATING(T)                                                                                \
    CLAMP(, T)                                                                                     \
    FOR_VECTORS(VECTOR_CLAMPS, T)                                                                  \
    OVERLOAD T normalize(T x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

FLOATING(float)
FLOATING(double)

#define SMOOTHSTEP(n, T)                                                                           \
    OVERLOAD T##n smoothstep(T##n, T##n, T##n);                                                    \
    OVERLOAD T##n smoothstep(T low, T high, T##n x) {                                              \
        return smoothstep((T##n)low, (T##n)high, x);                                               \
    }

FOR_VECTORS(SMOOTHSTEP, float)
FOR_VECTORS(SMOOTHSTEP, double)
