#include "tests/dialogues/maths_reference.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <mpfr.h>
#include <numbers>

namespace offload::test {

namespace {

using Kind = Demand::Kind;
using Builtins = std::vector<Builtin>;
using In = const Lane&;

constexpr auto mixes_lanes = Builtin::Shape::mixes_lanes;
constexpr Demand undefined{.kind = Kind::nothing};
constexpr Real pi = std::numbers::pi_v<Real>;

/// A number of MPFR's, with one bit less than a Real.
class Precise {
public:
    explicit Precise(Real value = 0) {
        mpfr_init2(number_, 63);
        mpfr_set_ld(number_, value, MPFR_RNDN);
    }
    Precise(const Precise&) = delete;
    Precise& operator=(const Precise&) = delete;
    ~Precise() { mpfr_clear(number_); }

    mpfr_ptr get() { return number_; }

private:
    mpfr_t number_{};
};

mpfr_ptr operand(Precise&& number) {
    return number.get();
}

bool is_special(Real number) {
    return number == 0 || std::fabs(number) == 1 || !std::isfinite(number);
}

/// MPFR has the special values of IEEE 754, and the specification adopts those.
template <typename Function, typename... Arguments>
Demand precisely(Function function, Arguments... arguments) {
    const auto pass = []<typename Argument>(Argument argument, Precise&& number) {
        if constexpr (std::is_same_v<Argument, Real>) {
            mpfr_set_ld(number.get(), argument, MPFR_RNDN);
            return number.get();
        } else {
            return argument;
        }
    };
    Precise result;
    const bool exact = function(result.get(), pass(arguments, Precise())..., MPFR_RNDZ) == 0;
    const Real value = mpfr_get_ld(result.get(), MPFR_RNDZ);
    if (!exact) {
        return {std::nextafter(value, std::copysign(HUGE_VALL, value))};
    }
    const bool special = value == 0 || !std::isfinite(value) ||
                         ((std::is_same_v<Arguments, Real> && is_special(arguments)) && ...);
    return {value, special ? Kind::very_value : Kind::within_ulps};
}

using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

auto of_x(Unary function) {
    return [=](In in) { return precisely(function, in.x); };
}

auto of_x_y(Binary function) {
    return [=](In in) { return precisely(function, in.x, in.y); };
}

Demand exactly(Real value) {
    return {value, Kind::very_value};
}

Demand either_zero(Real value) {
    return {value, Kind::either_zero};
}

Demand reciprocal_root(In in) {
    return in.x == 0 ? exactly(1 / in.x) : precisely(mpfr_rec_sqrt, in.x);
}

Demand positive_power(In in) {
    // powr(1, NaN) must be NaN, but MPFR 4.2.0 gives 1.
    return std::isnan(in.y) ? exactly(NAN) : precisely(mpfr_powr, in.x, in.y);
}

Demand log_gamma(In in) {
    int sign = 0;
    Demand demand = precisely([&](mpfr_ptr out, mpfr_srcptr x,
                                  mpfr_rnd_t mode) { return mpfr_lgamma(out, &sign, x, mode); },
                              in.x);
    // The specification sets no bound, since the function's zeroes are hard to get right.
    demand.slack = in.format.ulp(1);
    return demand;
}

Demand sign_of_gamma(In in) {
    if (!std::isfinite(in.x)) {
        return undefined;
    }
    if (in.x <= 0 && in.x == std::trunc(in.x)) {
        return exactly(0);
    }
    int sign = 0;
    mpfr_lgamma(Precise().get(), &sign, operand(Precise(in.x)), MPFR_RNDN);
    return exactly(sign);
}

Demand quotient_bits(In in) {
    long quotient = 0;
    Precise rest;
    mpfr_remquo(rest.get(), &quotient, operand(Precise(in.x)), operand(Precise(in.y)), MPFR_RNDN);
    return exactly(mpfr_nan_p(rest.get()) != 0 ? 0 : quotient % 128);
}

Demand fraction(In in) {
    if (in.x == 0 || !std::isfinite(in.x)) {
        return exactly(std::isnan(in.x) ? in.x : std::copysign(Real{0}, in.x));
    }
    return {std::fmin(in.format.nearest(in.x - std::floor(in.x)), 1 - in.format.ulp(0.5))};
}

Demand next_after(In in) {
    if (std::isunordered(in.x, in.y) || in.x == in.y) {
        return exactly(in.x == in.y ? in.y : NAN);
    }
    return exactly(in.format.round(std::nextafter(in.x, in.y), in.y > in.x ? ceill : floorl));
}

Demand exponent_of(In in) {
    if (in.x == 0 || !std::isfinite(in.x)) {
        return exactly(in.x == 0 ? INT_MIN : INT_MAX);
    }
    return exactly(std::ilogb(in.x));
}

Demand by_magnitude(In in, bool greater) {
    if (std::islessgreater(std::fabs(in.x), std::fabs(in.y))) {
        return exactly((std::fabs(in.x) > std::fabs(in.y)) == greater ? in.x : in.y);
    }
    return either_zero(greater ? std::fmax(in.x, in.y) : std::fmin(in.x, in.y));
}

Builtins transcendental() {
    return {
        {"acos(x)", {2, 4, 4}, of_x(mpfr_acos)},
        {"acosh(x)", {2, 4, 4}, of_x(mpfr_acosh)},
        {"acospi(x)", {2, 5, 5}, of_x(mpfr_acospi)},
        {"asin(x)", {2, 4, 4}, of_x(mpfr_asin)},
        {"asinh(x)", {2, 4, 4}, of_x(mpfr_asinh)},
        {"asinpi(x)", {2, 5, 5}, of_x(mpfr_asinpi)},
        {"atan(x)", {2, 5, 5}, of_x(mpfr_atan)},
        {"atan2(x, y)", {2, 6, 6}, of_x_y(mpfr_atan2)},
        {"atan2pi(x, y)", {2, 6, 6}, of_x_y(mpfr_atan2pi)},
        {"atanh(x)", {2, 5, 5}, of_x(mpfr_atanh)},
        {"atanpi(x)", {2, 5, 5}, of_x(mpfr_atanpi)},
        {"cbrt(x)", {2, 2, 2}, of_x(mpfr_cbrt)},
        {"cos(x)", {2, 4, 4}, of_x(mpfr_cos)},
        {"cosh(x)", {2, 4, 4}, of_x(mpfr_cosh)},
        {"cospi(x)", {2, 4, 4}, of_x(mpfr_cospi)},
        {"erf(x)", {4, 16, 16}, of_x(mpfr_erf)},
        {"erfc(x)", {4, 16, 16}, of_x(mpfr_erfc)},
        {"exp(x)", {2, 3, 3}, of_x(mpfr_exp)},
        {"exp2(x)", {2, 3, 3}, of_x(mpfr_exp2)},
        {"exp10(x)", {2, 3, 3}, of_x(mpfr_exp10)},
        {"expm1(x)", {2, 3, 3}, of_x(mpfr_expm1)},
        {"hypot(x, y)", {2, 4, 4}, of_x_y(mpfr_hypot)},
        {"lgamma(x)", {16, 16, 16}, log_gamma},
        {"lgamma_r(x, &count)", {16, 16, 16}, log_gamma},
        {"count", {}, sign_of_gamma},
        {"log(x)", {2, 3, 3}, of_x(mpfr_log)},
        {"log2(x)", {2, 3, 3}, of_x(mpfr_log2)},
        {"log10(x)", {2, 3, 3}, of_x(mpfr_log10)},
        {"log1p(x)", {2, 2, 2}, of_x(mpfr_log1p)},
        {"pow(x, y)", {4, 16, 16}, of_x_y(mpfr_pow)},
        {"pown(x, k)", {4, 16, 16}, [](In in) { return precisely(mpfr_pow_si, in.x, in.k); }},
        {"powr(x, y)", {4, 16, 16}, positive_power},
        {"rootn(x, k)", {4, 16, 16}, [](In in) { return precisely(mpfr_rootn_si, in.x, in.k); }},
        {"rsqrt(x)", {1, 2, 2}, reciprocal_root},
        {"sin(x)", {2, 4, 4}, of_x(mpfr_sin)},
        {"sincos(x, &part)", {2, 4, 4}, of_x(mpfr_sin)},
        {"part", {2, 4, 4}, of_x(mpfr_cos)},
        {"sinh(x)", {2, 4, 4}, of_x(mpfr_sinh)},
        {"sinpi(x)", {2, 4, 4}, of_x(mpfr_sinpi)},
        {"sqrt(x)", {0, 3, 0}, of_x(mpfr_sqrt)},
        {"tan(x)", {2, 5, 5}, of_x(mpfr_tan)},
        {"tanh(x)", {2, 5, 5}, of_x(mpfr_tanh)},
        {"tanpi(x)", {2, 6, 6}, of_x(mpfr_tanpi)},
        {"tgamma(x)", {4, 16, 16}, of_x(mpfr_gamma)}};
}

/// A Real holds the results of most of these exactly.
Builtins arithmetic() {
    const auto whole = [](Real (*function)(Real)) {
        return [=](In in) { return exactly(function(in.x)); };
    };
    const auto split = [](In in) {
        int exponent = 0;
        const Real mantissa = std::frexp(in.x, &exponent);
        return std::pair(mantissa, std::isfinite(in.x) ? exponent : 0);
    };
    return {{"x / y", {0, 2.5, 0}, of_x_y(mpfr_div)},
            {"ceil(x)", {}, whole(ceill)},
            {"copysign(x, y)", {}, [](In in) { return exactly(std::copysign(in.x, in.y)); }},
            {"fabs(x)", {}, whole(fabsl)},
            {"fdim(x, y)", {}, of_x_y(mpfr_dim)},
            {"floor(x)", {}, whole(floorl)},
            {"fma(x, y, z)", {}, [](In in) { return precisely(mpfr_fma, in.x, in.y, in.z); }},
            {"fmax(x, y)", {}, [](In in) { return either_zero(std::fmax(in.x, in.y)); }},
            {"fmax(x, y0)",
             {},
             [](In in) { return either_zero(std::fmax(in.x, in.vector[0].y)); },
             mixes_lanes},
            {"fmin(x, y)", {}, [](In in) { return either_zero(std::fmin(in.x, in.y)); }},
            {"fmin(x, y0)",
             {},
             [](In in) { return either_zero(std::fmin(in.x, in.vector[0].y)); },
             mixes_lanes},
            {"fmod(x, y)", {}, of_x_y(mpfr_fmod)},
            {"fract(x, &part)", {}, fraction},
            {"part", {}, whole(floorl)},
            {"frexp(x, &count)", {}, [=](In in) { return exactly(split(in).first); }},
            {"count", {}, [=](In in) { return exactly(split(in).second); }},
            {"ilogb(x)", {}, exponent_of},
            {"ldexp(x, k)", {}, [](In in) { return Demand{std::ldexp(in.x, in.k)}; }},
            {"ldexp(x, k0)",
             {},
             [](In in) { return Demand{std::ldexp(in.x, in.vector[0].k)}; },
             mixes_lanes},
            {"logb(x)", {}, whole(logbl)},
            {"maxmag(x, y)", {}, [](In in) { return by_magnitude(in, true); }},
            {"minmag(x, y)", {}, [](In in) { return by_magnitude(in, false); }},
            {"modf(x, &part)",
             {},
             [](In in) {
                 Real part = 0;
                 return exactly(std::modf(in.x, &part));
             }},
            {"part", {}, whole(truncl)},
            {"nan(CONVERT(BITS, )(k))", {}, [](In) { return exactly(NAN); }},
            {"nextafter(x, y)", {}, next_after},
            {"remainder(x, y)", {}, of_x_y(mpfr_remainder)},
            {"remquo(x, y, &count)", {}, of_x_y(mpfr_remainder)},
            {"count", {}, quotient_bits},
            {"rint(x)", {}, whole(rintl)},
            {"round(x)", {}, whole(roundl)},
            {"trunc(x)", {}, whole(truncl)}};
}

/// A sum of terms, which may each be rounded. Nothing is demanded where one may overflow.
Demand sum_of(const std::vector<Real>& terms, const Format& format) {
    Real sum = 0;
    Real size = 0;
    for (const Real term : terms) {
        sum += term;
        size += std::fabs(term);
    }
    const auto count = static_cast<Real>(terms.size());
    return size <= format.greatest() / 2 ? Demand{.value = sum, .slack = count * format.ulp(size)}
                                         : undefined;
}

Demand clamped(Real x, Real low, Real high) {
    return low <= high ? either_zero(std::fmin(std::fmax(x, low), high)) : undefined;
}

Demand mixed(In in, Real share) {
    const bool defined = share >= 0 && share <= 1 && std::fabs(in.y - in.x) <= in.format.greatest();
    return defined ? sum_of({in.x, in.y * share, -in.x * share}, in.format) : undefined;
}

Demand smooth_step(In in, Real low, Real high) {
    if (!(low < high) ||
        !(std::fabs(low) + std::fabs(high) + std::fabs(in.x) <= in.format.greatest())) {
        return undefined;
    }
    const Real t = std::clamp<Real>((in.x - low) / (high - low), 0, 1);
    return {.value = t * t * (3 - (2 * t)), .slack = 8 * in.format.ulp(1)};
}

Builtins common() {
    const auto if_finite = [](Real x, Real y, Real result) {
        return std::isfinite(x + y) ? either_zero(result) : undefined;
    };
    const auto sign = [](In in) {
        return exactly(std::isnan(in.x) ? 0 : std::copysign(Real(in.x != 0), in.x));
    };
    return {{"clamp(x, y, z)", {}, [](In in) { return clamped(in.x, in.y, in.z); }},
            {"clamp(x, y0, z0)",
             {},
             [](In in) { return clamped(in.x, in.vector[0].y, in.vector[0].z); },
             mixes_lanes},
            {"degrees(x)", {2, 2, 2}, [](In in) { return Demand{in.x * 180 / pi}; }},
            {"radians(x)", {2, 2, 2}, [](In in) { return Demand{in.x * pi / 180}; }},
            {"mad(x, y, z)", {}, [](In in) { return sum_of({in.x * in.y, in.z}, in.format); }},
            {"max(x, y)", {}, [=](In in) { return if_finite(in.x, in.y, std::max(in.x, in.y)); }},
            {"min(x, y)", {}, [=](In in) { return if_finite(in.x, in.y, std::min(in.x, in.y)); }},
            {"mix(x, y, z)", {}, [](In in) { return mixed(in, in.z); }},
            {"mix(x, y, z0)", {}, [](In in) { return mixed(in, in.vector[0].z); }, mixes_lanes},
            {"sign(x)", {}, sign},
            {"smoothstep(y, z, x)", {}, [](In in) { return smooth_step(in, in.y, in.z); }},
            {"smoothstep(y0, z0, x)",
             {},
             [](In in) { return smooth_step(in, in.vector[0].y, in.vector[0].z); },
             mixes_lanes},
            {"step(y, x)", {}, [](In in) { return exactly(in.x < in.y ? 0 : 1); }},
            {"step(y0, x)",
             {},
             [](In in) { return exactly(in.x < in.vector[0].y ? 0 : 1); },
             mixes_lanes},
            {"select(x, y, AS(BITS)(copysign((VECTOR(T))0, z)))",
             {},
             [](In in) { return exactly(std::signbit(in.z) ? in.y : in.x); }},
            {"bitselect(x, y, (VECTOR(T))(T)-0.0f)", {}, [](In in) {
                 return exactly(std::copysign(in.x, in.y));
             }}};
}

Builtins relational() {
    const auto test = [](const char* call, bool (*holds)(In)) {
        const auto truth = [=](In in) { return in.vector.size() > 1 ? -1 : 1; };
        return Builtin{
            call, {}, [=](In in) { return exactly(holds(in) ? truth(in) : 0); }, mixes_lanes};
    };
    return {test("isequal(x, y)", [](In in) { return in.x == in.y; }),
            test("isnotequal(x, y)", [](In in) { return in.x != in.y; }),
            test("isgreater(x, y)", [](In in) { return in.x > in.y; }),
            test("isgreaterequal(x, y)", [](In in) { return in.x >= in.y; }),
            test("isless(x, y)", [](In in) { return in.x < in.y; }),
            test("islessequal(x, y)", [](In in) { return in.x <= in.y; }),
            test("islessgreater(x, y)", [](In in) { return std::islessgreater(in.x, in.y); }),
            test("isordered(x, y)", [](In in) { return !std::isunordered(in.x, in.y); }),
            test("isunordered(x, y)", [](In in) { return std::isunordered(in.x, in.y); }),
            test("isfinite(x)", [](In in) { return std::isfinite(in.x); }),
            test("isinf(x)", [](In in) { return std::isinf(in.x); }),
            test("isnan(x)", [](In in) { return std::isnan(in.x); }),
            test("isnormal(x)",
                 [](In in) {
                     return std::isfinite(in.x) && std::fabs(in.x) >= in.format.least_normal();
                 }),
            test("signbit(x)", [](In in) { return std::signbit(in.x); })};
}

Real length_of(In in, Real (*component)(const Inputs&)) {
    Real squares = 0;
    for (const Inputs& lane : in.vector) {
        squares += component(lane) * component(lane);
    }
    return std::sqrt(squares);
}

Real x_of(const Inputs& lane) {
    return lane.x;
}

Demand normalised(In in) {
    const Real length = length_of(in, x_of);
    if (std::isinf(length)) {
        const auto unit = [](const Inputs& lane) {
            return std::copysign(Real(std::isinf(lane.x)), lane.x);
        };
        return {unit(in) / length_of(in, unit)};
    }
    return length == 0 ? exactly(in.x) : Demand{in.x / length};
}

/// The `fast_` forms are undefined where a square overflows or vanishes.
Builtin fast_form(const Builtin& builtin, const std::string& call) {
    const auto moderate = [](Real number) {
        return number == 0 || (std::fabs(number) > 0x1p-32 && std::fabs(number) < 0x1p32);
    };
    return {call,
            {8192, 8192, 8192},
            [=](In in) {
                const bool defined = std::ranges::all_of(in.vector, [&](const Inputs& lane) {
                    return moderate(lane.x) && moderate(lane.y);
                });
                return defined ? builtin.demand(in) : undefined;
            },
            mixes_lanes};
}

Builtins geometric(const Format& format, size_t width) {
    const auto lanes = static_cast<double>(width);
    const auto all = [](double ulps) { return std::array{ulps, ulps, ulps}; };
    const auto dot = [](In in) {
        std::vector<Real> terms;
        std::ranges::transform(in.vector, std::back_inserter(terms),
                               [](const Inputs& lane) { return lane.x * lane.y; });
        return sum_of(terms, in.format);
    };
    const auto distance = [](In in) {
        return Demand{length_of(in, [](const Inputs& lane) { return lane.x - lane.y; })};
    };
    const auto cross = [](In in) {
        const Inputs& next = in.vector[(in.index + 1) % 3];
        const Inputs& last = in.vector[(in.index + 2) % 3];
        return in.index == 3 ? either_zero(0)
                             : sum_of({next.x * last.y, -last.x * next.y}, in.format);
    };
    Builtins builtins{{"(VECTOR(T))dot(x, y)", {}, dot, mixes_lanes},
                      {"(VECTOR(T))length(x)", all(2.75 + (lanes / 2)),
                       [](In in) { return Demand{length_of(in, x_of)}; }, mixes_lanes},
                      {"(VECTOR(T))distance(x, y)", all(2.5 + (2 * lanes)), distance, mixes_lanes},
                      {"normalize(x)", all(2 + lanes), normalised, mixes_lanes}};
    if (format.name == "float") {
        builtins.insert(builtins.end(), {fast_form(builtins[1], "(VECTOR(T))fast_length(x)"),
                                         fast_form(builtins[2], "(VECTOR(T))fast_distance(x, y)"),
                                         fast_form(builtins[3], "fast_normalize(x)")});
    }
    if (width >= 3) {
        builtins.push_back({"cross(x, y)", {}, cross, mixes_lanes});
    }
    return builtins;
}

/// The specification bounds the `half_` forms alone, and the executor's `native_` ones are no
/// worse.
Builtins reduced_precision() {
    const Builtins forms{{"cos(x)", {}, of_x(mpfr_cos)},
                         {"divide(x, y)", {}, of_x_y(mpfr_div)},
                         {"exp(x)", {}, of_x(mpfr_exp)},
                         {"exp2(x)", {}, of_x(mpfr_exp2)},
                         {"exp10(x)", {}, of_x(mpfr_exp10)},
                         {"log(x)", {}, of_x(mpfr_log)},
                         {"log2(x)", {}, of_x(mpfr_log2)},
                         {"log10(x)", {}, of_x(mpfr_log10)},
                         {"powr(x, y)", {}, positive_power},
                         {"recip(x)", {}, [](In in) { return Demand{1 / in.x}; }},
                         {"rsqrt(x)", {}, reciprocal_root},
                         {"sin(x)", {}, of_x(mpfr_sin)},
                         {"sqrt(x)", {}, of_x(mpfr_sqrt)},
                         {"tan(x)", {}, of_x(mpfr_tan)}};
    Builtins builtins;
    for (const Builtin& form : forms) {
        for (const char* prefix : {"half_", "native_"}) {
            builtins.push_back({prefix + form.call, {8192, 8192, 8192}, form.demand});
        }
    }
    return builtins;
}

Builtins conversions() {
    Builtins builtins;
    for (const auto& [name, function] :
         {std::pair("_rte", &rintl), {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}}) {
        const std::string mode = name;
        Real (*const to_whole)(Real) = function;
        const auto saturated = [=](Real low, Real high) {
            return [=](In in) {
                const Real result = std::isnan(in.x) ? 0 : std::clamp(to_whole(in.x), low, high);
                return either_zero(static_cast<double>(result));
            };
        };
        const auto from_long = [=](In in) {
            return exactly(in.format.round(std::bit_cast<int64_t>(in.wide), to_whole));
        };
        builtins.insert(builtins.end(),
                        {{"CONVERT(T, " + mode + ")(wide)",
                          {},
                          [=](In in) { return exactly(in.format.round(in.wide, to_whole)); }},
                         {"CONVERT(T, " + mode + ")(k)",
                          {},
                          [=](In in) { return exactly(in.format.round(in.k, to_whole)); }},
                         {"CONVERT(T, " + mode + ")(AS(long)(wide))", {}, from_long},
                         {"CONVERT(int, _sat" + mode + ")(x)", {}, saturated(INT_MIN, INT_MAX)},
                         {"CONVERT(uchar, _sat" + mode + ")(x)", {}, saturated(0, UCHAR_MAX)},
                         {"CONVERT(ulong, _sat" + mode + ")(x)", {}, saturated(0, UINT64_MAX)}});
    }
    return builtins;
}

} // namespace

std::vector<Builtin> maths_builtins(const Format& format, size_t width) {
    // Intel's runtime, which has to build the program too, lacks these for a single half.
    const bool has_geometry = width <= 4 && (width > 1 || format.name != "half");
    Builtins all;
    for (const Builtins& some :
         {transcendental(), arithmetic(), common(), relational(), conversions(),
          format.name == "float" ? reduced_precision() : Builtins(),
          has_geometry ? geometric(format, width) : Builtins()}) {
        all.insert(all.end(), some.begin(), some.end());
    }
    return all;
}

} // namespace offload::test
