#include "gdb-plugin/logic/code.h"

#include <algorithm>
#include <map>

namespace offload::plugin {

namespace {

using Operation = GateStep::Operation;

bool is_floating(Scalar type) {
    return type.kind == Scalar::Kind::floating;
}

Scalar promoted(Scalar type) {
    return !is_floating(type) && type.bytes < int_type.bytes ? int_type : type;
}

Scalar common_type(Scalar left, Scalar right) {
    // For small integers of different signedness, gdb follows other rules in OpenCL C than in C++.
    if (left.bytes < int_type.bytes && right.bytes < int_type.bytes && left.kind != right.kind) {
        throw Unsupported();
    }
    const auto rank = [](Scalar type) {
        return std::tuple(is_floating(type), type.bytes, type.kind);
    };
    return std::ranges::max({promoted(left), promoted(right)}, {}, rank);
}

void append_steps(Code& code, const Code& more) {
    if (code.steps.size() + more.steps.size() > Gate::max_steps) {
        throw Unsupported();
    }
    code.steps.insert(code.steps.end(), more.steps.begin(), more.steps.end());
}

Code joined(Code left, const Code& right, Operation operation, Scalar result) {
    append_steps(left, right);
    left.steps.push_back({operation, left.type});
    return {result, std::move(left.steps)};
}

Code negation(const Code& code) {
    return joined(code, constant(code.type, 0), Operation::equal, int_type);
}

Code truth_of(const Code& code) {
    return negation(negation(number_in(code)));
}

std::optional<uint64_t> known_value(const std::vector<GateStep>& steps) {
    const bool reads = std::ranges::any_of(steps, [](const GateStep& step) {
        return step.operation == Operation::load || step.operation == Operation::checked_load ||
               step.operation == Operation::frame_address ||
               step.operation == Operation::stack_address;
    });
    return reads ? std::nullopt : compute(steps, 0, 0);
}

/// gdb rounds an integer to a half before it compares the two, and a gate cannot.
void require_exact_as_half(const Code& code) {
    constexpr int64_t exact_in_bfloat16 = 256;
    if (!is_floating(code.type)) {
        const auto value = static_cast<int64_t>(value_of(code));
        if (value < -exact_in_bfloat16 || value > exact_in_bfloat16) {
            throw Unsupported();
        }
    }
}

/// The bound of a comparison whose steps are those of `left` and then of `right`.
GateBound bound_of(Operation operation, const Code& left, const Code& right) {
    const std::optional<uint64_t> on_right = known_value(right.steps);
    const std::optional<uint64_t> limit = on_right ? on_right : known_value(left.steps);
    if (!limit) {
        return {};
    }
    const auto length = [](const Code& code) { return static_cast<uint32_t>(code.steps.size()); };
    const uint64_t rank = rank_of(*limit, left.type.kind);
    const uint64_t gap = operation == Operation::less ? 1 : 0;
    GateBound bound{on_right ? GateSlice{0, length(left)} : GateSlice{length(left), length(right)},
                    left.type.kind, rank, rank};
    if (operation != Operation::equal) {
        // A sum that wraps around only makes the bound wider.
        bound.low = on_right ? 0 : rank + gap;
        bound.high = on_right ? rank - gap : UINT64_MAX;
    }
    return bound;
}

Code pointer_sum(std::string_view operation, const Code& left, const Code& right) {
    if ((operation != "+" && operation != "-") || !left.object || left.object->stride() == 0 ||
        (right.object && right.object->stride() != 0)) {
        throw Unsupported();
    }
    const uint64_t stride = left.object->stride();
    return left.object->pointing_at(
        indexed(left.object->number(), right, operation == "+" ? stride : -stride));
}

} // namespace

const Object& object_in(const Code& code) {
    return code.object ? *code.object : throw Unsupported();
}

Code number_in(const Code& code) {
    return code.object ? code.object->number() : code;
}

uint64_t value_of(const Code& code) {
    const std::optional<uint64_t> value = known_value(number_in(code).steps);
    return value ? *value : throw Unsupported();
}

Code constant(Scalar type, uint64_t bits) {
    return {type, {{Operation::constant, type, bits}}};
}

Code converted(Code code, Scalar type) {
    if (code.object) {
        throw Unsupported();
    }
    if (code.type != type) {
        code.steps.push_back({Operation::convert, type, static_cast<uint64_t>(code.type.kind)});
    }
    return {type, std::move(code.steps)};
}

Code followed_by(Code code, Operation operation, Scalar type) {
    code.steps.push_back({operation, type});
    return {type, std::move(code.steps)};
}

Code loaded(const Code& address, Scalar type) {
    return followed_by(address, Operation::load, type);
}

Code indexed(const Code& address, const Code& index, uint64_t stride) {
    const Code number = number_in(index);
    if (is_floating(number.type)) {
        throw Unsupported();
    }
    const bool is_known =
        number.steps.size() == 1 && number.steps[0].operation == Operation::constant;
    if (!is_known) {
        return binary("+", address,
                      binary("*", converted(number, size_type), constant(size_type, stride)));
    }
    const uint64_t offset = number.steps[0].operand * stride;
    // Each step that pushes an address adds its operand, so a constant needs no step of its own.
    if (Code moved = address; moved.steps.size() == 1 || offset == 0) {
        moved.steps[0].operand += offset;
        return moved;
    }
    return binary("+", address, constant(size_type, offset));
}

Code binary(std::string_view operation, Code left, Code right) {
    static const std::map<std::string_view, Operation> operations{
        {"|", Operation::bit_or},         {"^", Operation::bit_xor},
        {"&", Operation::bit_and},        {"==", Operation::equal},
        {"!=", Operation::equal},         {"<<", Operation::shift_left},
        {">>", Operation::shift_right},   {"<=", Operation::less_or_equal},
        {">=", Operation::less_or_equal}, {"<", Operation::less},
        {">", Operation::less},           {"+", Operation::add},
        {"-", Operation::subtract},       {"*", Operation::multiply},
        {"/", Operation::divide},         {"%", Operation::remainder}};
    if (operation == "&&") {
        Code both = choice(left, truth_of(right), constant(int_type, 0));
        both.bound = left.bound;
        return both;
    }
    if (operation == "||") {
        return choice(left, constant(int_type, 1), truth_of(right));
    }
    const Operation chosen = operations.at(operation);
    const bool shifts = chosen == Operation::shift_left || chosen == Operation::shift_right;
    const bool compares = chosen >= Operation::equal;
    const auto is_pointer = [](const Code& code) {
        return code.object && code.object->stride() != 0;
    };
    if (!compares && (is_pointer(left) || is_pointer(right))) {
        return pointer_sum(operation, left, right);
    }
    left = number_in(left);
    right = number_in(right);
    const Scalar common = common_type(left.type, right.type);
    if (is_floating(common) && !compares &&
        (chosen >= Operation::remainder || common == half_type)) {
        throw Unsupported();
    }
    if (common == half_type) {
        require_exact_as_half(left);
        require_exact_as_half(right);
    }
    const Scalar type = shifts ? promoted(left.type) : common;
    if (operation == ">" || operation == ">=") {
        std::swap(left, right);
    }
    left = converted(left, type);
    right = shifts ? right : converted(right, type);
    Code result = joined(left, right, chosen, compares ? int_type : type);
    result.bound = compares ? bound_of(chosen, left, right) : GateBound();
    return operation == "!=" ? negation(result) : result;
}

Code unary(char operation, const Code& operand) {
    if (operation == '!') {
        return negation(number_in(operand));
    }
    // In OpenCL C, gdb does not promote a small integer before it applies `-` or `~`.
    if (operand.object || operand.type != promoted(operand.type) ||
        (operation == '~' && is_floating(operand.type))) {
        throw Unsupported();
    }
    return joined(converted(constant(int_type, operation == '~' ? UINT64_MAX : 0), operand.type),
                  operand, Operation::subtract, operand.type);
}

Code choice(const Code& test, const Code& if_true, const Code& if_false) {
    // gdb gives the result the type of the branch that it takes.
    if (if_true.object || if_false.object || if_true.type != if_false.type) {
        throw Unsupported();
    }
    Code code = number_in(test);
    if (is_floating(code.type)) {
        code = truth_of(code);
    }
    code.steps.push_back({Operation::skip_if_zero, {}, if_true.steps.size() + 1});
    append_steps(code, if_true);
    code.steps.push_back({Operation::skip, {}, if_false.steps.size()});
    append_steps(code, if_false);
    return {if_true.type, std::move(code.steps)};
}

} // namespace offload::plugin
