#include "gdb-plugin/logic/condition.h"

#include "server/base/text.h"
#include "server/contracts/expression_built_ins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/core.h>
#include <map>
#include <regex>

namespace offload::plugin {

namespace {

constexpr size_t max_length = 1000;

struct Operator {
    std::string_view spelling;
    int precedence;
};

// The first match wins, so an operator comes before any other that is a prefix of it.
constexpr auto operators = std::to_array<Operator>({{"||", 1},
                                                    {"&&", 2},
                                                    {"|", 3},
                                                    {"^", 4},
                                                    {"&", 5},
                                                    {"==", 6},
                                                    {"!=", 6},
                                                    {"<<", 8},
                                                    {">>", 8},
                                                    {"<=", 7},
                                                    {">=", 7},
                                                    {"<", 7},
                                                    {">", 7},
                                                    {"+", 9},
                                                    {"-", 9},
                                                    {"*", 10},
                                                    {"/", 10},
                                                    {"%", 10}});
constexpr int precedence_of_and = 2;

/// What `isnan` and the like give for a vector. Only `any` and `all` can use it.
class TestedLanes : public Object {
public:
    explicit TestedLanes(std::vector<Code> truths) : truths(std::move(truths)) {}
    std::vector<Code> truths;
};

Code classify(const std::string& test, const Code& number) {
    if (number.object || number.type.kind != Scalar::Kind::floating) {
        throw Unsupported();
    }
    const Code size = followed_by(number, GateStep::Operation::magnitude, number.type);
    const Code infinity = constant(number.type, std::bit_cast<uint64_t>(HUGE_VAL));
    return test == "isnan" ? unary('!', binary("<=", size, infinity))
                           : binary(test == "isinf" ? "==" : "<", size, infinity);
}

/// These must give the same results as built_ins.cpp, which gdb uses for the same condition.
Code built_in_code(const std::string& name, const std::vector<Code>& arguments) {
    if (arguments.size() == 2 && (name == "min" || name == "max")) {
        const Code& first = arguments[0];
        const Code& second = arguments[1];
        return choice(binary(name == "min" ? "<" : ">", second, first), second, first);
    }
    const Code& only = arguments.size() == 1 ? arguments[0] : throw Unsupported();
    if (name == "isnan" || name == "isinf" || name == "isfinite") {
        if (!only.object) {
            return classify(name, only);
        }
        std::vector<Code> lanes = only.object->lanes();
        std::ranges::for_each(lanes, [&](Code& lane) { lane = classify(name, lane); });
        return object_code<TestedLanes>(std::move(lanes));
    }
    if (const auto* tested = dynamic_cast<const TestedLanes*>(only.object.get());
        tested != nullptr && (name == "any" || name == "all")) {
        Code result = constant(int_type, name == "all" ? 1 : 0);
        for (const Code& truth : tested->truths) {
            result = binary(name == "all" ? "&" : "|", result, truth);
        }
        return result;
    }
    if ((name == "fabs" || name == "abs") && !only.object &&
        only.type.kind == Scalar::Kind::floating) {
        // gdb gets a float in place of a half.
        const Scalar type{Scalar::Kind::floating, std::max<uint8_t>(only.type.bytes, 4)};
        return followed_by(only, GateStep::Operation::magnitude, type);
    }
    throw Unsupported();
}

class Parser {
public:
    Parser(std::string_view text, const Resolver& resolve) : rest_(text), resolve_(resolve) {}

    Code whole() {
        const Code code = expression();
        return trim(rest_).empty() ? code : throw Unsupported();
    }

    /// Reads operands of `&&` until one is beyond us.
    Code first_parts() {
        std::optional<Code> code;
        try {
            do {
                const Code part = operation(precedence_of_and + 1);
                if (!trim(rest_).starts_with("&&")) {
                    break;
                }
                code = code ? binary("&&", *code, part) : part;
            } while (take("&&"));
        } catch (const Unsupported&) { // NOLINT(bugprone-empty-catch): the parts so far will do.
        }
        return code ? *code : throw Unsupported();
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

    void require(std::string_view token) {
        if (!take(token)) {
            throw Unsupported();
        }
    }

    /// Returns the pattern's first group, or the empty string if the text does not start with it.
    std::string take_match(const std::regex& pattern) {
        rest_ = trim(rest_);
        std::cmatch match;
        if (!std::regex_search(rest_.data(), rest_.data() + rest_.size(), match, pattern,
                               std::regex_constants::match_continuous)) {
            return {};
        }
        rest_.remove_prefix(match.length());
        return match.str(1);
    }

    [[nodiscard]] Code resolved(const std::string& operand) const {
        const std::optional<Code> code = operand.empty() ? std::nullopt : resolve_(operand);
        return code ? *code : throw Unsupported();
    }

    Code expression() {
        Code test = operation(1);
        if (!take("?")) {
            return test;
        }
        const Code if_true = expression();
        require(":");
        return choice(test, if_true, expression());
    }

    Code operation(int lowest) {
        Code left = prefixed();
        while (true) {
            const auto* next = std::ranges::find_if(operators, [&](const Operator& each) {
                return trim(rest_).starts_with(each.spelling);
            });
            if (next == operators.end() || next->precedence < lowest) {
                return left;
            }
            take(next->spelling);
            left = binary(next->spelling, std::move(left), operation(next->precedence + 1));
        }
    }

    std::optional<Scalar> take_cast() {
        using Kind = Scalar::Kind;
        static const std::map<std::string, Scalar> casts{
            {"(int)", int_type},
            {"(long)", {Kind::signed_integer, 8}},
            {"(unsigned)", {Kind::unsigned_integer, 4}},
            {"(uint)", {Kind::unsigned_integer, 4}},
            {"(ulong)", size_type},
            {"(size_t)", size_type},
            {"(float)", {Kind::floating, 4}},
            {"(double)", {Kind::floating, 8}}};
        const auto found =
            std::ranges::find_if(casts, [&](const auto& cast) { return take(cast.first); });
        return found == casts.end() ? std::nullopt : std::optional(found->second);
    }

    Code prefixed() {
        static const std::regex pointer_cast(R"((\([A-Za-z_][\w ]*\*+ *\)))");
        if (const std::optional<Scalar> type = take_cast()) {
            return converted(prefixed(), *type);
        }
        if (const std::string cast = take_match(pointer_cast); !cast.empty()) {
            const Code null = resolved(cast + "0");
            const Code pointer = prefixed();
            return object_in(pointer).stride() != 0
                       ? object_in(null).pointing_at(number_in(pointer))
                       : throw Unsupported();
        }
        if (take("*")) {
            const Code pointer = prefixed();
            return object_in(pointer).stride() != 0 ? pointer.object->element(constant(int_type, 0))
                                                    : throw Unsupported();
        }
        for (const char sign : {'!', '~', '-'}) {
            if (take({&sign, 1})) {
                return unary(sign, prefixed());
            }
        }
        return suffixed(operand());
    }

    /// Reads the rest of a list of arguments. `started` says whether one has been read already.
    std::vector<Code> arguments(bool started) {
        std::vector<Code> list;
        for (; !take(")"); started = true) {
            if (started) {
                require(",");
            }
            list.push_back(expression());
        }
        return list;
    }

    Code suffixed(Code code) {
        static const std::regex member(R"((?:\.|->) *([A-Za-z_]\w*))");
        while (true) {
            if (take("[")) {
                const Code index = expression();
                require("]");
                code = object_in(code).element(index);
            } else if (const std::string name = take_match(member); !name.empty()) {
                code = take("(") ? object_in(code).call(name, arguments(false))
                                 : object_in(code).member(name);
            } else {
                return code;
            }
        }
    }

    Code built_in() {
        static const std::regex quoted_name(R"re(\( *"(?:sycl::)?(\w+)")re");
        const std::string name = take_match(quoted_name);
        const std::vector<Code> given = arguments(true);
        return name.starts_with("get_") ? object_in(resolved(name + "()")).call("", given)
                                        : built_in_code(name, given);
    }

    Code operand() {
        static const std::regex word(
            R"((\.?\d(?:[eEpP][-+]|[\w.])*|'[^']+'|[$A-Za-z_](?:\w|:: *)*))");
        if (take("(")) {
            const Code inner = expression();
            require(")");
            return inner;
        }
        const std::string name = take_match(word);
        if (name == "$" + std::string(expressions::function)) {
            return built_in();
        }
        if (name.ends_with(expressions::passage) && take("[")) {
            const Code inner = expression();
            require("]");
            return inner;
        }
        return resolved(name);
    }

    std::string_view rest_;
    const Resolver& resolve_;
};

/// Whether the condition's outermost operator can only be `&&` or one that binds more tightly.
bool is_conjunction(const std::string& condition) {
    static const std::regex assignment(R"([^=!<>]=[^=]|<<=|>>=)");
    std::string outside;
    int depth = 0;
    for (const char letter : condition) {
        // A bracket in a character literal would confuse the count.
        if (letter == '\'') {
            return false;
        }
        depth += static_cast<int>(letter == '(' || letter == '[');
        outside += depth == 0 ? letter : ' ';
        depth -= static_cast<int>(letter == ')' || letter == ']');
    }
    return !contains(outside, "||") && outside.find_first_of("?,") == std::string::npos &&
           !std::regex_search(outside, assignment);
}

std::optional<Gate> compile_with(Code (Parser::*read)(), const std::string& condition,
                                 const Resolver& resolve) try {
    if (condition.size() > max_length) {
        return std::nullopt;
    }
    const Code parsed = (Parser(condition, resolve).*read)();
    const Code code = unary('!', unary('!', parsed));
    Gate gate{.length = code.steps.size(), .bound = parsed.bound};
    if (gate.length > gate.steps.size()) {
        return std::nullopt;
    }
    std::ranges::copy(code.steps, gate.steps.begin());
    return gate;
} catch (const Unsupported&) {
    return std::nullopt;
}

} // namespace

std::optional<Gate> compile_condition(const std::string& condition, const Resolver& resolve) {
    return compile_with(&Parser::whole, condition, resolve);
}

std::optional<Gate> compile_first_parts(const std::string& condition, const Resolver& resolve) {
    return condition.size() <= max_length && is_conjunction(condition)
               ? compile_with(&Parser::first_parts, condition, resolve)
               : std::nullopt;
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
