#include "gdb-plugin/logic/built_ins.h"

#include "gdb-plugin/logic/numbers.h"
#include "server/base/error.h"
#include "server/base/text.h"
#include "server/contracts/expression_built_ins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/core.h>
#include <map>

namespace offload::plugin {

namespace {

using Real = long double;
using Shape = Lanes::Shape;
constexpr auto floating = Scalar::Kind::floating;

template <typename Number> std::string stored(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

uint64_t integer_bits(Real value) {
    return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

/// The value after a conversion to `type`.
Real rounded(Real value, Scalar type) {
    if (type.kind != floating) {
        return Numbers(stored(integer_bits(value)), type).at(0);
    }
    if (type.bytes == 2) {
        return static_cast<float>(static_cast<_Float16>(static_cast<float>(value)));
    }
    return type.bytes == 4 ? static_cast<float>(value) : static_cast<double>(value);
}

/// The functions that work on each lane by itself, and take and give floating-point numbers.
template <typename Float>
const std::map<std::string, std::pair<size_t, Float (*)(const Float*)>>& maths_functions() {
#define UNARY(name)                                                                                \
    {                                                                                              \
        #name, {                                                                                   \
            1, [](const Float* x) { return std::name(x[0]); }                                      \
        }                                                                                          \
    }
#define BINARY(name)                                                                               \
    {                                                                                              \
        #name, {                                                                                   \
            2, [](const Float* x) { return std::name(x[0], x[1]); }                                \
        }                                                                                          \
    }
    static const std::map<std::string, std::pair<size_t, Float (*)(const Float*)>> all{
        UNARY(fabs),
        UNARY(sqrt),
        UNARY(cbrt),
        UNARY(floor),
        UNARY(ceil),
        UNARY(round),
        UNARY(trunc),
        UNARY(rint),
        UNARY(exp),
        UNARY(exp2),
        UNARY(log),
        UNARY(log2),
        UNARY(log10),
        UNARY(sin),
        UNARY(cos),
        UNARY(tan),
        UNARY(asin),
        UNARY(acos),
        UNARY(atan),
        UNARY(sinh),
        UNARY(cosh),
        UNARY(tanh),
        BINARY(fmin),
        BINARY(fmax),
        BINARY(fmod),
        BINARY(pow),
        BINARY(atan2),
        BINARY(hypot),
        BINARY(copysign),
        {"rsqrt",
         {1, [](const Float* x) { return static_cast<Float>(1 / std::sqrt(Real(x[0]))); }}},
        {"fma", {3, [](const Float* x) { return std::fma(x[0], x[1], x[2]); }}},
        {"mad", {3, [](const Float* x) { return std::fma(x[0], x[1], x[2]); }}}};
#undef UNARY
#undef BINARY
    return all;
}

/// One call, with its arguments converted to a common type and length.
class BuiltInCall {
public:
    BuiltInCall(const std::string& name, std::vector<Lanes> arguments)
        : is_sycl_(name.starts_with(expressions::sycl_prefix)),
          name_(name.substr(is_sycl_ ? expressions::sycl_prefix.size() : 0)),
          arguments_(std::move(arguments)) {}

    Lanes result() {
        if (const auto found = maths_functions<double>().find(name_);
            found != maths_functions<double>().end()) {
            prepare(found->second.first, true);
            return common_.type.bytes == 8 ? maths<double>() : maths<float>();
        }
        if (name_.starts_with("is") || name_ == "signbit") {
            return test();
        }
        if (name_ == "dot" || name_ == "length" || name_ == "distance") {
            return geometry();
        }
        if (name_ == "min" || name_ == "max" || name_ == "clamp") {
            return bound();
        }
        prepare(1, false);
        if (name_ == "any" || name_ == "all") {
            return vote();
        }
        return name_.starts_with("as_") ? reinterpretation() : integer_function();
    }

private:
    [[noreturn]] void refuse(const std::string& reason) const {
        throw Error(fmt::format("{} {}.", name_, reason));
    }

    void prepare(size_t count, bool needs_floats) {
        if (arguments_.size() != count) {
            refuse("takes " + count_of(count, "argument"));
        }
        // A vector decides the type, since a scalar beside it is converted to its elements.
        common_ = std::ranges::max(arguments_, {}, [](const Lanes& lanes) {
            return std::tuple(lanes.shape, lanes.type.kind == floating, lanes.type.bytes,
                              lanes.type.kind);
        });
        if (needs_floats && common_.type.kind != floating) {
            common_.type = {floating, 8};
        }
        for (Lanes& lanes : arguments_) {
            if (lanes.shape != Shape::scalar && lanes.values.size() != common_.values.size()) {
                refuse("takes vectors of one length");
            }
            lanes.values.resize(common_.values.size(), Real(lanes.values.at(0)));
            for (Real& value : lanes.values) {
                value = rounded(value, common_.type);
            }
        }
    }

    template <typename Compute> Lanes each_lane(Scalar type, Compute compute) const {
        Lanes lanes{type, {}, common_.shape};
        for (size_t lane = 0; lane < common_.values.size(); ++lane) {
            std::array<Real, 3> given{};
            for (size_t index = 0; index < arguments_.size(); ++index) {
                given.at(index) = arguments_[index].values[lane];
            }
            lanes.values.push_back(rounded(compute(given[0], given[1], given[2]), type));
        }
        return lanes;
    }

    template <typename Float> [[nodiscard]] Lanes maths() const {
        return each_lane(common_.type, [&](auto... given) {
            const std::array<Float, 3> converted{static_cast<Float>(given)...};
            return maths_functions<Float>().at(name_).second(converted.data());
        });
    }

    /// A vector's lanes are -1 where the test holds.
    Lanes test() {
        prepare(1, true);
        const bool is_vector = common_.shape == Shape::vector;
        const Real least_normal = std::ldexp(
            Real(1), std::map<int, int>{{2, -14}, {4, -126}, {8, -1022}}.at(common_.type.bytes));
        const Scalar type{Scalar::Kind::signed_integer,
                          is_vector ? common_.type.bytes : uint8_t{4}};
        Lanes lanes = each_lane(type, [&](Real value, Real, Real) {
            const std::map<std::string, bool> answers{
                {"isnan", std::isnan(value)},
                {"isinf", std::isinf(value)},
                {"isfinite", std::isfinite(value)},
                {"isnormal", std::isfinite(value) && std::fabs(value) >= least_normal},
                {"signbit", std::signbit(value)}};
            return Real(answers.at(name_) ? 1 : 0) * (is_vector ? -1 : 1);
        });
        lanes.is_bool = is_sycl_ && !is_vector;
        return lanes;
    }

    Lanes geometry() {
        prepare(name_ == "length" ? 1 : 2, true);
        Real sum = 0;
        for (size_t lane = 0; lane < common_.values.size(); ++lane) {
            const Real first = arguments_.front().values[lane];
            const Real last = arguments_.back().values[lane];
            sum += name_ == "distance" ? (first - last) * (first - last) : first * last;
        }
        return {common_.type, {rounded(name_ == "dot" ? sum : std::sqrt(sum), common_.type)}};
    }

    Lanes bound() {
        prepare(name_ == "clamp" ? 3 : 2, false);
        return each_lane(common_.type, [&](Real first, Real second, Real third) {
            if (name_ == "clamp") {
                return std::fmin(std::fmax(first, second), third);
            }
            return name_ == "min" ? std::min(first, second) : std::max(first, second);
        });
    }

    /// An integer counts as true if its highest bit is set.
    [[nodiscard]] Lanes vote() const {
        if (!common_.is_bool && common_.type.kind != Scalar::Kind::signed_integer) {
            refuse("takes signed integers");
        }
        const auto holds = [&](Real value) { return common_.is_bool ? value != 0 : value < 0; };
        const bool truth = name_ == "any" ? std::ranges::any_of(common_.values, holds)
                                          : std::ranges::all_of(common_.values, holds);
        return {
            {}, {Real(truth ? 1 : 0)}, Shape::scalar, is_sycl_ && common_.shape != Shape::vector};
    }

    [[nodiscard]] Lanes reinterpretation() const {
        using Kind = Scalar::Kind;
        static const std::map<std::string, Scalar> types{{"as_int", {Kind::signed_integer, 4}},
                                                         {"as_uint", {Kind::unsigned_integer, 4}},
                                                         {"as_long", {Kind::signed_integer, 8}},
                                                         {"as_ulong", {Kind::unsigned_integer, 8}},
                                                         {"as_float", {floating, 4}},
                                                         {"as_double", {floating, 8}}};
        const Scalar type = types.at(name_);
        const std::string bytes = common_.bytes();
        if (bytes.size() != type.bytes ||
            common_.values.size() * common_.type.bytes != type.bytes) {
            refuse("takes a value of " + count_of(type.bytes, "byte"));
        }
        // A NaN's other bits are lost on the way from gdb.
        if (std::isnan(common_.values[0])) {
            refuse("cannot show the bits of a NaN. Use `x/x &VARIABLE`");
        }
        return {type, {Numbers(bytes, type).at(0)}};
    }

    [[nodiscard]] Lanes integer_function() const {
        Scalar type = common_.type;
        if (name_ == "abs") {
            type.kind =
                is_sycl_ || type.kind == floating ? type.kind : Scalar::Kind::unsigned_integer;
            return each_lane(type, [](Real value, Real, Real) { return std::fabs(value); });
        }
        if (type.kind == floating || (name_ != "popcount" && name_ != "clz")) {
            refuse(type.kind == floating ? "takes integers" : "is not known");
        }
        return each_lane(type, [&](Real value, Real, Real) {
            const uint64_t bits = integer_bits(value) << (64 - (8 * type.bytes));
            return name_ == "clz" ? std::min(std::countl_zero(bits), 8 * type.bytes)
                                  : std::popcount(bits);
        });
    }

    bool is_sycl_;
    std::string name_;
    std::vector<Lanes> arguments_;
    Lanes common_; ///< The argument that decides the result's type and shape.
};

} // namespace

std::string Lanes::bytes() const {
    std::string all;
    for (const Real value : values) {
        if (type.kind != floating) {
            all += stored(integer_bits(value)).substr(0, type.bytes);
        } else {
            all += type.bytes == 8 ? stored(static_cast<double>(value))
                                   : stored(static_cast<float>(value));
        }
    }
    return all;
}

Lanes call_built_in(const std::string& name, const std::vector<Lanes>& arguments) try {
    return BuiltInCall(name, arguments).result();
} catch (const std::out_of_range&) {
    throw Error(name + " is not known.");
}

} // namespace offload::plugin
