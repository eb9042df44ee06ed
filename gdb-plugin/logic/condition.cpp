#include "gdb-plugin/logic/condition.h"

#include "server/base/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>
#include <regex>

namespace offload::plugin {

namespace {

using Operation = GateStep::Operation;
using Kind = Scalar::Kind;

constexpr Scalar int_type{Kind::signed_integer, 4};
constexpr size_t max_length = 1000;

/// Thrown when a condition has to be left to gdb.
struct Unsupported {};

struct Operator {
    std::string_view spelling;
    int precedence;
    Operation operation;
};

// The first match wins, so an operator comes before any other that is a prefix of it.
constexpr auto operators = std::to_array<Operator>({{"||", 1, Operation::bit_or},
                                                    {"&&", 2, Operation::bit_and},
                                                    {"|", 3, Operation::bit_or},
                                                    {"^", 4, Operation::bit_xor},
                                                    {"&", 5, Operation::bit_and},
                                                    {"==", 6, Operation::equal},
                                                    {"!=", 6, Operation::equal},
                                                    {"<<", 8, Operation::shift_left},
                                                    {">>", 8, Operation::shift_right},
                                                    {"<=", 7, Operation::less_or_equal},
                                                    {">=", 7, Operation::less_or_equal},
                                                    {"<", 7, Operation::less},
                                                    {">", 7, Operation::less},
                                                    {"+", 9, Operation::add},
                                                    {"-", 9, Operation::subtract},
                                                    {"*", 10, Operation::multiply},
                                                    {"/", 10, Operation::divide},
                                                    {"%", 10, Operation::remainder}});

Code converted(Code code, Scalar type) {
    if (code.type != type) {
        code.steps.push_back({Operation::convert, type, static_cast<uint64_t>(code.type.kind)});
    }
    return {type, std::move(code.steps)};
}

Scalar promoted(Scalar type) {
    return type.kind != Kind::floating && type.bytes < int_type.bytes ? int_type : type;
}

Scalar common_type(Scalar left, Scalar right) {
    // For small integers of different signedness, gdb follows other rules in OpenCL C than in C++.
    if (left.bytes < int_type.bytes && right.bytes < int_type.bytes && left.kind != right.kind) {
        throw Unsupported();
    }
    const auto rank = [](Scalar type) {
        return std::tuple(type.kind == Kind::floating, type.bytes, type.kind);
    };
    return std::ranges::max({promoted(left), promoted(right)}, {}, rank);
}

Code joined(Code left, const Code& right, Operation operation, Scalar result) {
    left.steps.insert(left.steps.end(), right.steps.begin(), right.steps.end());
    left.steps.push_back({operation, left.type});
    return {result, std::move(left.steps)};
}

Code constant(Scalar type, uint64_t bits) {
    return {type, {{Operation::constant, type, bits}}};
}

Code negation(const Code& code) {
    return joined(code, constant(code.type, 0), Operation::equal, int_type);
}

Code apply(const Operator& chosen, Code left, Code right) {
    if (chosen.precedence <= 2) {
        return joined(negation(negation(left)), negation(negation(right)), chosen.operation,
                      int_type);
    }
    const bool shifts =
        chosen.operation == Operation::shift_left || chosen.operation == Operation::shift_right;
    const bool compares = chosen.operation >= Operation::equal;
    const Scalar common = common_type(left.type, right.type);
    if (common.kind == Kind::floating && chosen.operation >= Operation::remainder && !compares) {
        throw Unsupported();
    }
    const Scalar type = shifts ? promoted(left.type) : common;
    if (chosen.spelling == ">" || chosen.spelling == ">=") {
        std::swap(left, right);
    }
    const Code result = joined(converted(left, type), shifts ? right : converted(right, type),
                               chosen.operation, compares ? int_type : type);
    return chosen.spelling == "!=" ? negation(result) : result;
}

class Parser {
public:
    Parser(std::string_view text, const Resolver& resolve) : rest_(text), resolve_(resolve) {}

    Code whole() {
        const Code code = binary(1);
        if (!trim(rest_).empty()) {
            throw Unsupported();
        }
        return negation(negation(code));
    }

private:
    bool take(std::string_view token) {
        rest_ = trim(rest_);
        // A gate cannot change a variable.
        if (rest_.starts_with("++") || rest_.starts_with("--")) {
            throw Unsupported();
        }
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    Code binary(int lowest) {
        Code left = unary();
        while (true) {
            const auto* next = std::ranges::find_if(operators, [&](const Operator& each) {
                return trim(rest_).starts_with(each.spelling);
            });
            if (next == operators.end() || next->precedence < lowest) {
                return left;
            }
            take(next->spelling);
            left = apply(*next, std::move(left), binary(next->precedence + 1));
        }
    }

    std::optional<Scalar> take_cast() {
        static const std::map<std::string, Scalar> casts{
            {"(int)", int_type},
            {"(long)", {Kind::signed_integer, 8}},
            {"(unsigned)", {Kind::unsigned_integer, 4}},
            {"(uint)", {Kind::unsigned_integer, 4}},
            {"(ulong)", {Kind::unsigned_integer, 8}},
            {"(size_t)", {Kind::unsigned_integer, 8}},
            {"(float)", {Kind::floating, 4}},
            {"(double)", {Kind::floating, 8}}};
        const auto found =
            std::ranges::find_if(casts, [&](const auto& cast) { return take(cast.first); });
        return found == casts.end() ? std::nullopt : std::optional(found->second);
    }

    Code unary() {
        if (const std::optional<Scalar> type = take_cast()) {
            return converted(unary(), *type);
        }
        if (take("(")) {
            Code inner = binary(1);
            return take(")") ? inner : throw Unsupported();
        }
        if (take("!")) {
            return negation(unary());
        }
        const bool complement = take("~");
        if (!complement && !take("-")) {
            return operand();
        }
        // In OpenCL C, gdb does not promote a small integer before it applies `-` or `~`.
        const Code inner = unary();
        if (inner.type != promoted(inner.type) ||
            (complement && inner.type.kind == Kind::floating)) {
            throw Unsupported();
        }
        return joined(converted(constant(int_type, complement ? UINT64_MAX : 0), inner.type), inner,
                      Operation::subtract, inner.type);
    }

    Code operand() {
        static const std::regex pattern(
            R"(^(?:\.?\d(?:[eEpP][-+]|[\w.])*|'[^']+'|[$A-Za-z_][\w:]*(?:\.\w+|\[\d+\]|\(\d*\))*))");
        std::cmatch match;
        const std::optional<Code> code =
            std::regex_search(rest_.begin(), rest_.end(), match, pattern) ? resolve_(match.str())
                                                                          : std::nullopt;
        if (!code || (code->type.kind == Kind::floating && code->type.bytes < 4)) {
            throw Unsupported();
        }
        rest_.remove_prefix(match.length());
        return *code;
    }

    std::string_view rest_;
    const Resolver& resolve_;
};

} // namespace

std::optional<Gate> compile_condition(const std::string& condition, const Resolver& resolve) try {
    if (condition.size() > max_length) {
        return std::nullopt;
    }
    const Code code = Parser(condition, resolve).whole();
    Gate gate{.length = code.steps.size()};
    if (gate.length > gate.steps.size()) {
        return std::nullopt;
    }
    std::ranges::copy(code.steps, gate.steps.begin());
    return gate;
} catch (const Unsupported&) {
    return std::nullopt;
}

std::string condition_for_item(const Size3& id) {
    return fmt::format("$_workitem_global_id[0] == {} && $_workitem_global_id[1] == {} && "
                       "$_workitem_global_id[2] == {}",
                       id[0], id[1], id[2]);
}

std::optional<Size3> item_in_condition(const std::string& condition) {
    static const std::regex pattern(
        R"(\$_workitem_global_id\[0\] == (\d+) && \$_workitem_global_id\[1\] == (\d+) && \$_workitem_global_id\[2\] == (\d+))");
    std::smatch match;
    if (condition.size() > max_length || !std::regex_match(condition, match, pattern)) {
        return std::nullopt;
    }
    const auto part = [&](size_t index) {
        return parse_number(match.str(index)).value_or(UINT64_MAX);
    };
    return Size3{part(1), part(2), part(3)};
}

} // namespace offload::plugin
