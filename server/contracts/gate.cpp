#include "server/contracts/gate_table.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <sys/syscall.h>

namespace offload {

namespace {

using GateOperation = GateStep::Operation;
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

uint64_t load_scalar(uint64_t address, Scalar type) {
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

constexpr uint64_t page_bytes = 4096;

struct ReadablePage {
    uint64_t number = 0;
    uint64_t launch = 0;
};
// Under gdb only one thread runs work-items, so these need no lock.
std::array<ReadablePage, 256> readable_pages;
uint64_t current_launch = 1;

/// Linux reads the new signal mask before it checks what to do with it. So with an invalid action
/// the call changes nothing, and its error says whether the mask could be read.
bool system_can_read(uint64_t address) {
    long result = SYS_rt_sigprocmask;
    asm volatile("movl $8, %%r10d\n\tsyscall"
                 : "+a"(result)
                 : "D"(-1L), "S"(address), "d"(0L)
                 : "rcx", "r10", "r11", "memory");
    return result == -EINVAL;
}

bool is_readable(uint64_t address) {
    const uint64_t number = address / page_bytes;
    ReadablePage& known = readable_pages[number % readable_pages.size()];
    if (known.number == number && known.launch == current_launch) {
        return true;
    }
    if (number == 0 || !system_can_read(number * page_bytes)) {
        return false;
    }
    known = {number, current_launch};
    return true;
}

/// A cast from _Float16 would call the compiler's library.
double value_of_half(uint64_t bits) {
    const uint64_t exponent = bits >> 10 & 0x1f;
    const uint64_t fraction = bits & 0x3ff;
    const double magnitude =
        exponent == 0
            ? static_cast<double>(static_cast<int>(fraction)) * 0x1p-24
            : as_float((exponent == 0x1f ? 0x7ff : exponent - 15 + 1023) << 52 | fraction << 42);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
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

template <typename Number> uint64_t compare(GateOperation operation, Number left, Number right) {
    return (operation != GateOperation::less && left == right) ||
                   (operation != GateOperation::equal && left < right)
               ? 1
               : 0;
}

uint64_t combine_floats(GateOperation operation, Scalar type, double left, double right) {
    switch (operation) {
    case GateOperation::add:
        return of_float(left + right, type);
    case GateOperation::subtract:
        return of_float(left - right, type);
    case GateOperation::multiply:
        return of_float(left * right, type);
    case GateOperation::divide:
        return of_float(left / right, type);
    default:
        return compare(operation, left, right);
    }
}

template <typename Number>
std::optional<uint64_t> combine_integers(GateOperation operation, Scalar type, uint64_t left,
                                         uint64_t right) {
    const bool divides =
        operation == GateOperation::divide || operation == GateOperation::remainder;
    const bool shifts =
        operation == GateOperation::shift_left || operation == GateOperation::shift_right;
    if ((divides && (right == 0 || right == UINT64_MAX)) ||
        (shifts && right >= uint64_t{8} * type.bytes)) {
        return std::nullopt;
    }
    switch (operation) {
    case GateOperation::add:
        return narrowed(left + right, type);
    case GateOperation::subtract:
        return narrowed(left - right, type);
    case GateOperation::multiply:
        return narrowed(left * right, type);
    case GateOperation::divide:
        return static_cast<Number>(left) / static_cast<Number>(right);
    case GateOperation::remainder:
        return static_cast<Number>(left) % static_cast<Number>(right);
    case GateOperation::shift_left:
        return narrowed(left << right, type);
    case GateOperation::shift_right:
        return static_cast<Number>(left) >> right;
    case GateOperation::bit_and:
        return left & right;
    case GateOperation::bit_or:
        return left | right;
    case GateOperation::bit_xor:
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

std::optional<uint64_t> transform(const GateStep& step, uint64_t value) {
    switch (step.operation) {
    case GateOperation::checked_load:
        if (!is_readable(value) || !is_readable(value + step.type.bytes - 1)) {
            return std::nullopt;
        }
        return load_scalar(value, step.type);
    case GateOperation::from_half:
        return std::bit_cast<uint64_t>(value_of_half(value));
    case GateOperation::from_bfloat16:
        return of_float(std::bit_cast<float>(static_cast<uint32_t>(value << 16)), step.type);
    case GateOperation::convert:
        return convert(value, static_cast<Kind>(step.operand), step.type);
    case GateOperation::magnitude:
        return value << 1 >> 1;
    default:
        return load_scalar(value, step.type);
    }
}

template <typename Element, size_t Size>
std::span<const Element> slice_of(const std::array<Element, Size>& all, GateSlice slice) {
    return {all.data() + slice.first, slice.count};
}

} // namespace

uint64_t rank_of(uint64_t value, Kind kind) {
    constexpr uint64_t sign = uint64_t{1} << 63;
    if (kind == Kind::floating) {
        // Both zeroes get one rank.
        return value > sign ? ~value : value | sign;
    }
    return kind == Kind::signed_integer ? value ^ sign : value;
}

std::optional<uint64_t> compute(std::span<const GateStep> steps, uint64_t frame_pointer,
                                uint64_t stack_pointer) {
    std::array<uint64_t, Gate::max_steps + 1> stack; // NOLINT: clearing it would call memset.
    uint64_t* top = stack.data();
    *top = 1;
    const GateStep* const end = steps.data() + steps.size();
    for (const GateStep* step = steps.data(); step < end; ++step) {
        std::optional<uint64_t> result;
        switch (step->operation) {
        case GateOperation::constant:
            *++top = step->operand;
            continue;
        case GateOperation::frame_address:
        case GateOperation::stack_address:
            *++top =
                step->operand +
                (step->operation == GateOperation::frame_address ? frame_pointer : stack_pointer);
            continue;
        case GateOperation::skip:
            step += step->operand;
            continue;
        case GateOperation::skip_if_zero:
            step += *top-- == 0 ? step->operand : 0;
            continue;
        default:
            if (step->operation < GateOperation::add) {
                result = transform(*step, *top);
            } else {
                --top;
                result = combine(*step, top[0], top[1]);
            }
        }
        if (!result) {
            return std::nullopt;
        }
        *top = *result;
    }
    return *top;
}

bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer) {
    return compute({gate.steps.data(), gate.length}, frame_pointer, stack_pointer).value_or(1) != 0;
}

bool are_all_false(const GateIndex& index, uint64_t address, uint64_t frame_pointer,
                   uint64_t stack_pointer) {
    size_t slot = GateIndex::first_slot(address);
    for (; index.places[slot].address != address; slot = (slot + 1) % GateIndex::max_places) {
        if (index.places[slot].address == 0) {
            return false;
        }
    }
    const auto run = [&](GateSlice steps) {
        return compute(slice_of(index.steps, steps), frame_pointer, stack_pointer);
    };
    for (const GateIndex::Subject& subject :
         slice_of(index.subjects, index.places[slot].subjects)) {
        const std::optional<uint64_t> value = run(subject.steps);
        if (!value) {
            return false;
        }
        const uint64_t rank = rank_of(*value, subject.kind);
        const std::span tests = slice_of(index.tests, subject.tests);
        for (auto after = std::ranges::upper_bound(tests, rank, {}, &GateIndex::Test::low);
             after != tests.begin() && after[-1].highest >= rank; --after) {
            if (after[-1].high >= rank && run(after[-1].steps) != 0) {
                return false;
            }
        }
    }
    return true;
}

void forget_readable_pages() {
    ++current_launch;
}

} // namespace offload
