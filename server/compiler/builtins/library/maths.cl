// The maths built-ins, for one lane. libclc's versions flush denormals and miss special values, so
// these are built on libm. ../maths.cpp makes every overload from them. A type that has no function
// here uses that of the next wider type.

#define LANE(name, T) gdb_offload_lane_##name##_##T
/// What a built-in stores through its pointer.
#define STORED(name, T) gdb_offload_stored_##name##_##T

#define LIBM(Result, symbol, ...) Result libm_##symbol(__VA_ARGS__) __asm__(#symbol)
/// The optimiser may move and drop these calls, since no kernel can see errno.
#define PURE_LIBM(...) __attribute__((const)) LIBM(__VA_ARGS__)

#define UNARY(name, T, symbol)                                                                     \
    PURE_LIBM(T, symbol, T);                                                                       \
    T LANE(name, T)(T x) { return libm_##symbol(x); }

#define BINARY(name, T, symbol)                                                                    \
    PURE_LIBM(T, symbol, T, T);                                                                    \
    T LANE(name, T)(T x, T y) { return libm_##symbol(x, y); }

#define FROM_LIBM(DEFINE, name) DEFINE(name, float, name##f) DEFINE(name, double, name)

FROM_LIBM(UNARY, acos)
FROM_LIBM(UNARY, acosh)
FROM_LIBM(UNARY, asin)
FROM_LIBM(UNARY, asinh)
FROM_LIBM(UNARY, atan)
FROM_LIBM(UNARY, atanh)
FROM_LIBM(UNARY, cos)
FROM_LIBM(UNARY, cosh)
FROM_LIBM(UNARY, erf)
FROM_LIBM(UNARY, erfc)
FROM_LIBM(UNARY, exp)
FROM_LIBM(UNARY, exp2)
FROM_LIBM(UNARY, exp10)
FROM_LIBM(UNARY, expm1)
FROM_LIBM(UNARY, log)
FROM_LIBM(UNARY, log2)
FROM_LIBM(UNARY, log10)
FROM_LIBM(UNARY, log1p)
FROM_LIBM(UNARY, logb)
FROM_LIBM(UNARY, sin)
FROM_LIBM(UNARY, sinh)
FROM_LIBM(UNARY, tan)
FROM_LIBM(UNARY, tanh)
FROM_LIBM(UNARY, tgamma)
FROM_LIBM(BINARY, atan2)
FROM_LIBM(BINARY, fmod)
FROM_LIBM(BINARY, hypot)
FROM_LIBM(BINARY, nextafter)
FROM_LIBM(BINARY, pow)
UNARY(cbrt, float, cbrtf)

PURE_LIBM(double, cbrt, double);
PURE_LIBM(double, remainder, double, double);
PURE_LIBM(double, scalbn, double, int);
LIBM(double, lgamma_r, double, __private int*);

static double magnitude(double x) { return __builtin_fabs(x); }
static double with_sign(double x, double sign) { return __builtin_copysign(x, sign); }
static bool is_whole(double x) { return __builtin_trunc(x) == x; }
/// Neither zero, nor infinite, nor a NaN.
static bool is_ordinary(double x) { return x != 0 && __builtin_isfinite(x); }

// Arithmetic.

float LANE(fma, float)(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

// Computing in float would round the sum twice, so this uses double.
half LANE(fma, half)(half a, half b, half c) { return (half)__builtin_fma(a, b, c); }

double LANE(fdim, double)(double x, double y) { return x <= y ? 0 : x - y; }

double LANE(remainder, double)(double x, double y) {
    const double rest = libm_remainder(x, y);
    return rest == 0 ? with_sign(0, x) : rest;
}

double LANE(remquo, double)(double x, double y) { return LANE(remainder, double)(x, y); }

// OpenCL wants seven bits of the quotient, and libm's remquo gives three.
int STORED(remquo, double)(double x, double y) {
    const double divisor = magnitude(y);
    const double dividend = libm_fmod(magnitude(x), 128 * divisor);
    const double rest = libm_remainder(dividend, divisor);
    if (rest != rest) {
        return 0;
    }
    const int bits = (int)__builtin_rint(dividend / divisor - rest / divisor) % 128;
    return (x < 0) != (y < 0) ? -bits : bits;
}

// The parts of a number.

double LANE(ldexp, double)(double x, int exponent) { return libm_scalbn(x, exponent); }

int LANE(ilogb, double)(double x) {
    return is_ordinary(x) ? (int)libm_logb(x) : x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
}

int STORED(frexp, double)(double x) { return is_ordinary(x) ? (int)libm_logb(x) + 1 : 0; }
double LANE(frexp, double)(double x) { return libm_scalbn(x, -STORED(frexp, double)(x)); }

double STORED(modf, double)(double x) { return __builtin_trunc(x); }
double LANE(modf, double)(double x) {
    return with_sign(__builtin_isinf(x) ? 0 : x - __builtin_trunc(x), x);
}

#define FRACT(T, floor, below_one)                                                                 \
    T STORED(fract, T)(T x) { return floor(x); }                                                   \
    T LANE(fract, T)(T x) {                                                                        \
        const T fraction = x - (T)floor(x);                                                        \
        return x == 0 || __builtin_isinf(x) ? (T)with_sign(0, x)                                   \
               : fraction > below_one       ? below_one                                            \
                                            : fraction;                                            \
    }

FRACT(half, __builtin_floorf, 0x1.ffcp-1h)
FRACT(float, __builtin_floorf, 0x1.fffffep-1f)
FRACT(double, __builtin_floor, 0x1.fffffffffffffp-1)

half LANE(nan, half)(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }
float LANE(nan, float)(uint code) { return as_float(0x7fc00000 | (code & 0x3fffff)); }
double LANE(nan, double)(ulong code) {
    return as_double(0x7ff8000000000000 | (code & 0x7ffffffffffff));
}

half LANE(nextafter, half)(half x, half y) {
    if (x != x || y != y) {
        return x + y;
    }
    if (x == y || x == 0) {
        return x == y ? y : (half)with_sign(0x1p-24, y);
    }
    return as_half((ushort)(as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

// Powers and roots.

// libm's cbrt may be off by 4 ulp, where OpenCL allows 2. One step of Newton's method mends that.
double LANE(cbrt, double)(double x) {
    const double root = libm_cbrt(x);
    return is_ordinary(x) ? root + (x / (root * root) - root) / 3 : root;
}

double LANE(pown, double)(double x, int n) { return libm_pow(x, n); }

#define POWR(T)                                                                                    \
    T LANE(powr, T)(T x, T y) {                                                                    \
        const bool undefined = !(x >= 0) || y != y || (y == 0 && !is_ordinary(x)) ||               \
                               (x == 1 && __builtin_isinf(y));                                     \
        return undefined ? NAN : LANE(pow, T)(magnitude(x), y);                                    \
    }

POWR(float)
POWR(double)

double LANE(rootn, double)(double x, int n) {
    const bool odd = n % 2 != 0;
    if (n == 0 || (x < 0 && !odd)) {
        return NAN;
    }
    const double exponent = 1.0 / n;
    double root = libm_pow(magnitude(x), exponent);
    if (is_ordinary(root)) {
        // The power magnifies what 1 / n lost in rounding, by up to 700 times.
        const double lost = __builtin_fma(-exponent, n, 1) / n;
        root = __builtin_fma(root, lost * libm_log(magnitude(x)), root);
    }
    return odd ? with_sign(root, x) : root;
}

// libm's lgamma would write the program's variable `signgam`.
double LANE(lgamma, double)(double x) {
    int sign;
    return libm_lgamma_r(x, &sign);
}

double LANE(lgamma_r, double)(double x) { return LANE(lgamma, double)(x); }

int STORED(lgamma_r, double)(double x) {
    if (x > 0) {
        return 1;
    }
    return x != x || is_whole(x) ? 0 : is_whole(__builtin_floor(x) / 2) ? 1 : -1;
}

// Angles.

float LANE(sincos, float)(float x) { return libm_sinf(x); }
float STORED(sincos, float)(float x) { return libm_cosf(x); }
double LANE(sincos, double)(double x) { return libm_sin(x); }
double STORED(sincos, double)(double x) { return libm_cos(x); }

double LANE(acospi, double)(double x) { return libm_acos(x) / M_PI; }
double LANE(asinpi, double)(double x) { return libm_asin(x) / M_PI; }
double LANE(atanpi, double)(double x) { return libm_atan(x) / M_PI; }
double LANE(atan2pi, double)(double y, double x) { return libm_atan2(y, x) / M_PI; }

/// The angle between -1 and 1 that differs from `x` by whole turns, in units of pi. It is exact.
static double within_a_turn(double x) { return x - 2 * __builtin_rint(x / 2); }

double LANE(sinpi, double)(double x) {
    const double angle = within_a_turn(x);
    const double mirrored = magnitude(angle) > 0.5 ? with_sign(1, angle) - angle : angle;
    return mirrored == 0 ? with_sign(0, x) : libm_sin(M_PI * mirrored);
}

double LANE(cospi, double)(double x) {
    const double angle = magnitude(within_a_turn(x));
    return angle < 0.25 ? libm_cos(M_PI * angle) : libm_sin(M_PI * (0.5 - angle));
}

// The signs of the zeroes of sinpi and cospi give the zeroes and infinities that OpenCL asks for.
double LANE(tanpi, double)(double x) { return LANE(sinpi, double)(x) / LANE(cospi, double)(x); }

// The half_ and native_ forms are allowed to be less exact, but here they are as exact as the rest.

#define RELAXED_FORMS(name, parameters, value)                                                           \
    float LANE(half_##name, float) parameters { return value; }                                    \
    float LANE(native_##name, float) parameters { return value; }

RELAXED_FORMS(cos, (float x), libm_cosf(x))
RELAXED_FORMS(exp, (float x), libm_expf(x))
RELAXED_FORMS(exp2, (float x), libm_exp2f(x))
RELAXED_FORMS(exp10, (float x), libm_exp10f(x))
RELAXED_FORMS(log, (float x), libm_logf(x))
RELAXED_FORMS(log2, (float x), libm_log2f(x))
RELAXED_FORMS(log10, (float x), libm_log10f(x))
RELAXED_FORMS(powr, (float x, float y), LANE(powr, float)(x, y))
RELAXED_FORMS(sin, (float x), libm_sinf(x))
RELAXED_FORMS(tan, (float x), libm_tanf(x))

// The functions of halves that depend on their bits, and so cannot be done in single precision.

#define HALF_CHOICES(n, Truth)                                                                     \
    OVERLOAD Truth isnormal(half##n x) {                                                           \
        const ushort##n exponent = as_ushort##n(x) & (ushort)0x7c00;                               \
        return exponent != (ushort)0 && exponent != (ushort)0x7c00;                                \
    }                                                                                              \
    OVERLOAD half##n select(half##n a, half##n b, short##n c) { return c ? b : a; }                \
    OVERLOAD half##n select(half##n a, half##n b, ushort##n c) { return as_short##n(c) ? b : a; }  \
    OVERLOAD half##n bitselect(half##n a, half##n b, half##n c) {                                  \
        const ushort##n mask = as_ushort##n(c);                                                    \
        return as_half##n((ushort##n)((as_ushort##n(a) & ~mask) | (as_ushort##n(b) & mask)));      \
    }

#define HALF_VECTOR_CHOICES(n, T) HALF_CHOICES(n, T##n)

HALF_CHOICES(, int)
FOR_VECTORS(HALF_VECTOR_CHOICES, short)

#define HALF_SHUFFLES(from, to)                                                                    \
    OVERLOAD half##to shuffle(half##from x, ushort##to mask) {                                     \
        BY_LANE(to, half, x[mask[lane] % from])                                                    \
    }                                                                                              \
    OVERLOAD half##to shuffle2(half##from x, half##from y, ushort##to mask) {                      \
        BY_LANE(to, half, ((mask[lane] & from) == 0 ? x : y)[mask[lane] % from])                   \
    }

#define HALF_SHUFFLES_FROM(n)                                                                      \
    HALF_SHUFFLES(n, 2) HALF_SHUFFLES(n, 4) HALF_SHUFFLES(n, 8) HALF_SHUFFLES(n, 16)

HALF_SHUFFLES_FROM(2)
HALF_SHUFFLES_FROM(4)
HALF_SHUFFLES_FROM(8)
HALF_SHUFFLES_FROM(16)
