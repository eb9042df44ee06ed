// What the OpenCL C specification demands of each maths built-in.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace offload::test {

/// The type of the reference values. It has eleven more bits than a double, and a far greater
/// range.
using Real = long double;

/// A floating-point type of OpenCL C.
struct Format {
    std::string name;
    std::string bits_type; ///< The unsigned integer of its size.
    int digits = 0;
    int max_exponent = 0;

    [[nodiscard]] Real ulp(Real number) const;
    [[nodiscard]] Real least_normal() const;
    [[nodiscard]] Real greatest() const;
    /// `to_whole` is rint, trunc, ceil or floor.
    [[nodiscard]] Real round(Real number, Real (*to_whole)(Real)) const;
    [[nodiscard]] Real nearest(Real number) const;
};

/// The inputs of one lane, by their names in maths.cl.
struct Inputs {
    Real x = 0;
    Real y = 0;
    Real z = 0;
    int k = 0;
    double wide = 0;
};

struct Lane : Inputs {
    const Format& format;
    std::span<const Inputs> vector; ///< All lanes.
    size_t index = 0;
};

struct Demand {
    enum class Kind : uint8_t {
        within_ulps,
        very_value, ///< A special value or an integer, down to the sign of a zero.
        either_zero,
        nothing ///< The specification leaves the result undefined.
    };

    /// An inexact value has its last bit set, so that rounding it again does no harm.
    Real value = 0;
    Kind kind = Kind::within_ulps;
    Real slack = 0; ///< An error that is allowed whatever the ulps say.
};

struct Builtin {
    enum class Shape : uint8_t { by_lane, mixes_lanes };

    std::string call;
    /// The error allowed for half, float and double. 0 means correctly rounded.
    std::array<double, 3> ulps{};
    std::function<Demand(const Lane&)> demand;
    Shape shape = Shape::by_lane;

    [[nodiscard]] bool accepts(Real result, const Demand& demand, const Format& format) const;
};

/// All the built-ins that exist for vectors of this type and width.
std::vector<Builtin> maths_builtins(const Format& format, size_t width);

} // namespace offload::test
