#include "server/contracts/gate_table.h"

#include <bit>
#include <optional>

namespace offload {

namespace {

using Operation = GateStep::Operation;
using Kind = Scalar::Kind;

double as_float(uint64_t value) {
    return std::bit_cast<double>(value);
}

uint64_t of_float(double value, Scalar type) {
    return std::bit_cast<uint64_t>(type.bytes == 4 ? static_cast<float>(value) : value);
}

uint64_t narrowed(uint64_t value, Scalar type) {
    const unsigned spare = 64 - (8U * type.bytes);
    return type.kind == Kind::signed_integer ? static_cast<int64_t>(value << spare) >> spare
                                             : value << spare >> spare;
}

template <typename Value> Value fetch(uint64_t address) {
    Value value;
    __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
}

uint64_t load(uint64_t address, Scalar type) {
    if (type.kind == Kind::floating) {
        return of_float(type.bytes == 4 ? fetch<float>(address) : fetch<double>(address), type);
    }
    switch (type.bytes) {
    case 1:
        return narrowed(fetch<uint8_t>(address), type);
    case 2:
        return narrowed(fetch<uint16_t>(address), type);
    case 4:
        return narrowed(fetch<uint32_t>(address), type);
    default:
        return fetch<uint64_t>(address);
    }
}

std::optional<uint64_t> convert(uint64_t value, Kind from, Scalar to) {
    if (from == Kind::floating && to.kind != Kind::floating) {
        const bool fits = as_float(value) > -0x1p63 && as_float(value) < 0x1p63;
        return fits ? std::optional(narrowed(static_cast<int64_t>(as_float(value)), to))
                    : std::nullopt;
    }
    if (to.kind != Kind::floating) {
        return narrowed(value, to);
    }
    const auto to_float = [&](auto number) {
        return of_float(to.bytes == 4 ? static_cast<float>(number) : static_cast<double>(number),
                        to);
    };
    if (from == Kind::floating) {
        return to_float(as_float(value));
    }
    return from == Kind::signed_integer ? to_float(static_cast<int64_t>(value)) : to_float(value);
}

template <typename Number> uint64_t compare(Operation operation, Number left, Number right) {
    return (operation != Operation::less && left == right) ||
                   (operation != Operation::equal && left < right)
               ? 1
               : 0;
}

uint64_t combine_floats(Operation operation, Scalar type, double left, double right) {
    switch (operation) {
    case Operation::add:
        return of_float(left + right, type);
    case Operation::subtract:
        return of_float(left - right, type);
    case Operation::multiply:
        return of_float(left * right, type);
    case Operation::divide:
        return of_float(left / right, type);
    default:
        return compare(operation, left, right);
    }
}

template <typename Number>
std::optional<uint64_t> combine_integers(Operation operation, Scalar type, uint64_t left,
                                         uint64_t right) {
    const bool divides = operation == Operation::divide || operation == Operation::remainder;
    const bool shifts = operation == Operation::shift_left || operation == Operation::shift_right;
    if ((divides && (right == 0 || right == UINT64_MAX)) ||
        (shifts && right >= uint64_t{8} * type.bytes)) {
        return std::nullopt;
    }
    switch (operation) {
    case Operation::add:
        return narrowed(left + right, type);
    case Operation::subtract:
        return narrowed(left - right, type);
    case Operation::multiply:
        return narrowed(left * right, type);
    case Operation::divide:
        return static_cast<Number>(left) / static_cast<Number>(right);
    case Operation::remainder:
        return static_cast<Number>(left) % static_cast<Number>(right);
    case Operation::shift_left:
        return narrowed(left << right, type);
    case Operation::shift_right:
        return static_cast<Number>(left) >> right;
    case Operation::bit_and:
        return left & right;
    case Operation::bit_or:
        return left | right;
    case Operation::bit_xor:
        return left ^ right;
    default:
        return compare(operation, static_cast<Number>(left), static_cast<Number>(right));
    }
}

std::optional<uint64_t> combine(const GateStep& step, uint64_t left, uint64_t right) {
    switch (step.type.kind) {
    case Kind::floating:
        return combine_floats(step.operation, step.type, as_float(left), as_float(right));
    case Kind::signed_integer:
        return combine_integers<int64_t>(step.operation, step.type, left, right);
    default:
        return combine_integers<uint64_t>(step.operation, step.type, left, right);
    }
}

} // namespace

bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer) {
    std::array<uint64_t, Gate::max_steps + 1> stack; // NOLINT: clearing it would call memset.
    uint64_t* top = stack.data();
    *top = 1;
    for (const GateStep* step = gate.steps.data(); step < gate.steps.data() + gate.length; ++step) {
        std::optional<uint64_t> result;
        switch (step->operation) {
        case Operation::constant:
            *++top = step->operand;
            continue;
        case Operation::frame_address:
        case Operation::stack_address:
            *++top = step->operand +
                     (step->operation == Operation::frame_address ? frame_pointer : stack_pointer);
            continue;
        case Operation::load:
            result = load(*top, step->type);
            break;
        case Operation::convert:
            result = convert(*top, static_cast<Kind>(step->operand), step->type);
            break;
        default:
            --top;
            result = combine(*step, top[0], top[1]);
        }
        if (!result) {
            return true;
        }
        *top = *result;
    }
    return *top != 0;
}

} // namespace offload
