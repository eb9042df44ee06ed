// Rounds to a type of OpenCL C, and measures an error in that type's ulps.
#include "tests/dialogues/maths_reference.h"

#include <algorithm>
#include <cmath>

namespace offload::test {

Real Format::ulp(Real number) const {
    return std::ldexp(Real{1},
                      std::clamp(std::ilogb(number), 1 - max_exponent, max_exponent) - digits + 1);
}

Real Format::least_normal() const {
    return std::ldexp(Real{1}, 1 - max_exponent);
}

Real Format::greatest() const {
    return std::ldexp(2 - ulp(1), max_exponent);
}

Real Format::round(Real number, Real (*to_whole)(Real)) const {
    const Real rounded = to_whole(number / ulp(number)) * ulp(number);
    if (!(std::fabs(rounded) > greatest()) || std::isinf(number)) {
        return rounded;
    }
    const bool rounds_inwards = to_whole(std::copysign(Real{0.75}, number)) == 0;
    return std::copysign(rounds_inwards ? greatest() : HUGE_VALL, number);
}

Real Format::nearest(Real number) const {
    return round(number, rintl);
}

bool Builtin::accepts(Real result, const Demand& demand, const Format& format) const {
    if (demand.kind == Demand::Kind::nothing || std::isnan(demand.value) || std::isnan(result)) {
        return demand.kind == Demand::Kind::nothing ||
               std::isnan(demand.value) == std::isnan(result);
    }
    const bool same_sign = std::signbit(result) == std::signbit(demand.value);
    if (demand.kind != Demand::Kind::within_ulps) {
        return result == demand.value && (same_sign || demand.kind == Demand::Kind::either_zero);
    }
    const double allowed = ulps.at(format.digits / 24);
    if (allowed == 0 && demand.slack == 0) {
        return result == format.nearest(demand.value) && same_sign;
    }
    // An infinity counts as the number that would follow the greatest.
    const Real beyond = std::ldexp(Real{2}, format.max_exponent);
    const Real error =
        std::fabs(std::clamp(result, -beyond, beyond) - std::clamp(demand.value, -beyond, beyond));
    return error <= demand.slack ||
           (error <= allowed * format.ulp(demand.value) && (same_sign || demand.slack != 0));
}

} // namespace offload::test
