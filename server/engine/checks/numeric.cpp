#include "server/engine/checks/numeric.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace offload::engine {

namespace {

using Check = Operation::Check;

template <typename Number> long double number_at(const std::byte* bytes) {
    Number number{};
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

/// A long double holds each of a kernel's numbers exactly.
long double number_at(const std::byte* bytes, const Scalar& type) {
    if (type.kind == Scalar::Kind::floating) {
        const auto narrow = type.bytes == 2 ? number_at<_Float16> : number_at<float>;
        return type.bytes == 8 ? number_at<double>(bytes) : narrow(bytes);
    }
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, type.bytes);
    const unsigned unused = 64 - (8 * type.bytes);
    return type.kind == Scalar::Kind::unsigned_integer
               ? static_cast<long double>(bits)
               : static_cast<long double>(static_cast<int64_t>(bits << unused) >> unused);
}

/// The shortest text that gives the number back.
std::string spell_number(long double number, const Scalar& type) {
    if (std::isnan(number)) {
        return "NaN";
    }
    std::array<char, 64> text{};
    const auto spell = [&](auto... how) {
        return std::string(text.data(), std::to_chars(text.begin(), text.end(), how...).ptr);
    };
    if (type.kind != Scalar::Kind::floating) {
        return spell(number, std::chars_format::fixed);
    }
    return type.bytes == 8 ? spell(static_cast<double>(number)) : spell(static_cast<float>(number));
}

std::string spell_type(const Scalar& type) {
    const size_t rank = std::countr_zero(type.bytes);
    if (type.kind == Scalar::Kind::floating) {
        return std::array{"", "half", "float", "double"}.at(rank);
    }
    return (type.kind == Scalar::Kind::unsigned_integer ? "u" : "") +
           std::string(std::array{"char", "short", "int", "long"}.at(rank));
}

/// One lane of an operation that a work-item has made.
struct Computation {
    const Operation& operation;
    const std::byte* values;
    uint32_t lane;

    [[nodiscard]] const Operation::Value& result() const { return operation.values.back(); }
    [[nodiscard]] std::span<const Operation::Value> operands() const {
        return std::span(operation.values).first(operation.values.size() - 1);
    }
    /// A scalar serves all lanes.
    [[nodiscard]] long double number(const Operation::Value& value, uint32_t at) const {
        const size_t offset = value.offset + (size_t{at % value.lanes} * value.scalar.bytes);
        return number_at(values + offset, value.scalar);
    }
    [[nodiscard]] long double number(size_t index) const {
        return number(operation.values[index], lane);
    }
    /// The lanes of an operand that this lane of the result comes from.
    [[nodiscard]] Span lanes_of(const Operation::Value& operand) const {
        return operation.mixes_lanes ? Span{0, operand.lanes} : Span{lane, lane + 1};
    }
    /// Whether any number that goes into the result is of this class of std::fpclassify.
    [[nodiscard]] bool takes(int category) const {
        for (const Operation::Value& operand : operands()) {
            for (uint64_t at = lanes_of(operand).begin; at < lanes_of(operand).end; ++at) {
                if (std::fpclassify(number(operand, at)) == category) {
                    return true;
                }
            }
        }
        return false;
    }

    /// As in "sqrt(-1)", "1 / 0" or "(uchar)300".
    [[nodiscard]] std::string spell() const {
        Strings given;
        for (const Operation::Value& operand : operands()) {
            Strings lanes;
            for (uint64_t at = lanes_of(operand).begin; at < lanes_of(operand).end; ++at) {
                lanes.push_back(spell_number(number(operand, at), operand.scalar));
            }
            given.push_back(lanes.size() > 1 ? "(" + join(lanes, ", ") + ")" : lanes[0]);
        }
        const std::string& name = operation.name;
        std::string text = name + "(" + join(given, ", ") + ")";
        if (name.empty()) {
            text = "(" + spell_type(result().scalar) + ")" + given[0];
        } else if (name == "*+") {
            text = given[0] + " * " + given[1] + " + " + given[2];
        } else if (name.size() <= 2) {
            text = join(given, " " + name + " ");
        }
        return text + (result().lanes > 1 ? " in component " + std::to_string(lane) : "");
    }
};

/// The lowest and the highest integer of so many bits.
std::pair<long double, long double> range_of(const Scalar& type, int bits) {
    if (type.kind == Scalar::Kind::unsigned_integer) {
        return {0, std::ldexp(1.0L, bits) - 1};
    }
    return {-std::ldexp(1.0L, bits - 1), std::ldexp(1.0L, bits - 1) - 1};
}

std::string spell_range(const Scalar& type, int bits) {
    const auto [lowest, highest] = range_of(type, bits);
    return spell_number(lowest, type) + " to " + spell_number(highest, type);
}

bool fits_once_rounded(const Computation& conversion) {
    const std::string& name = conversion.operation.name;
    const long double number = conversion.number(0);
    long double whole = std::trunc(number);
    if (name.ends_with("_rte")) {
        whole = std::nearbyint(number);
    } else if (name.ends_with("_rtp")) {
        whole = std::ceil(number);
    } else if (name.ends_with("_rtn")) {
        whole = std::floor(number);
    }
    const Scalar& type = conversion.result().scalar;
    const auto [lowest, highest] = range_of(type, 8 * type.bytes);
    return whole >= lowest && whole <= highest;
}

FindingKind kind_of(Check check) {
    constexpr std::array kinds{FindingKind::non_finite,       FindingKind::integer_overflow,
                               FindingKind::integer_overflow, FindingKind::invalid_conversion,
                               FindingKind::invalid_shift,    FindingKind::double_promotion};
    return kinds.at(static_cast<size_t>(check));
}

/// What follows the operation in the finding's message, and the advice.
std::pair<std::string, std::string> explain(const Computation& made) {
    const Scalar& type = made.result().scalar;
    const int bits = 8 * type.bytes;
    const long double result = made.number(made.result(), made.lane);
    switch (made.operation.check) {
    case Check::non_finite:
        return {", which gives " + spell_number(result, type) + " as a " + spell_type(type),
                std::isnan(result) ? "Keep the operands where the operation is defined. Rounding "
                                     "can push a value just outside, so clamp it."
                                   : "Test the operands first, or scale them so that the result "
                                     "stays in range."};
    case Check::overflow:
        return {", which overflows: " + spell_type(type) + " holds " + spell_range(type, bits),
                "Convert an operand to a wider type first, or use an unsigned one if the result "
                "is meant to wrap."};
    case Check::narrow_product:
        return {", but its factors must be from " + spell_range(made.operands()[0].scalar, 24),
                "Multiply with *. Devices differ on the result of a larger factor."};
    case Check::conversion:
        return {", but " + spell_type(type) + " holds " + spell_range(type, bits),
                "Clamp it first, or use a conversion that saturates, such as convert_" +
                    spell_type(type) + "_sat. Devices differ on the result."};
    default:
        return {", but the count must be from 0 to " + std::to_string(bits - 1),
                "Convert the left operand to a wider type first, or guard the count."};
    }
}

void word_computation(Finding& finding, const Computation& made) {
    if (made.operation.check == Check::promotion) {
        finding.message = Findings::who() + " converted a float to double, because the constant " +
                          spell_number(made.number(0), made.result().scalar) + " is a double";
        finding.advice = "End the constant with an f. Many GPUs compute with doubles slowly, and "
                         "some not at all.";
        return;
    }
    const auto [consequence, advice] = explain(made);
    finding.message = Findings::who() + " computed " + made.spell() + consequence;
    finding.advice = advice;
}

} // namespace

bool Numeric::follows_non_finite() const {
    return has_reported_ ||
           std::ranges::any_of(findings_.areas().buffers(), [](const BufferPointer& buffer) {
               return buffer->storage->may_hold_non_finite;
           });
}

void Numeric::mark_buffers() const {
    if (follows_non_finite()) {
        for (const BufferPointer& buffer : findings_.areas().buffers()) {
            buffer->storage->may_hold_non_finite |= buffer->writable;
        }
    }
}

void Numeric::judge(const Operation& operation, const std::byte* values, uint32_t lanes,
                    uint32_t site) {
    const auto is_fault = [&](const Computation& made) {
        switch (operation.check) {
        case Check::non_finite:
            return !made.takes(FP_NAN) &&
                   (!made.takes(FP_INFINITE) ||
                    (std::isnan(made.number(made.result(), made.lane)) && !follows_non_finite()));
        case Check::conversion:
            return std::isfinite(made.number(0)) ? !fits_once_rounded(made) : !follows_non_finite();
        default:
            return true;
        }
    };
    for (; lanes != 0; lanes &= lanes - 1) {
        const Computation made{operation, values, static_cast<uint32_t>(std::countr_zero(lanes))};
        if (is_fault(made)) {
            return findings_.add(kind_of(operation.check), site, [&](Finding& finding) {
                finding.locations = {findings_.here(site, "computed")};
                word_computation(finding, made);
                // What the user has silenced is made on purpose, and explains no other fault.
                has_reported_ |= operation.check == Check::non_finite &&
                                 !findings_.reporter().is_silenced(finding);
            });
        }
    }
}

} // namespace offload::engine
