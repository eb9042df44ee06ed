// The compiled conditions that the plugin gives the engine. gate.h says how they are reached.
#pragma once

#include "server/contracts/gate.h"

#include <optional>
#include <span>

namespace offload {

/// One step of a stack machine. Integers are held extended to 64 bits, and floats as doubles.
struct GateStep {
    enum class Operation : uint8_t {
        constant,
        frame_address, ///< Pushes rbp plus the operand.
        stack_address, ///< Pushes rsp plus the operand.
        skip,          ///< Skips as many steps as the operand says.
        skip_if_zero,  ///< Pops an integer, and does the same if that is 0.
        load,
        checked_load,  ///< A load from an address that may be invalid.
        from_half,     ///< Turns the bits of a half into its value.
        from_bfloat16, ///< Turns the bits of a bfloat16 into its value.
        convert,       ///< Converts to `type` from the Scalar::Kind in the operand.
        magnitude,     ///< Clears a float's sign.
        add,
        subtract,
        multiply,
        divide,
        remainder,
        shift_left,
        shift_right,
        bit_and,
        bit_or,
        bit_xor,
        equal,
        less,
        less_or_equal,
    };
    Operation operation = Operation::constant;
    Scalar type;
    uint64_t operand = 0;

    bool operator==(const GateStep&) const = default;
};

/// Neighbouring elements of an array.
struct GateSlice {
    uint32_t first = 0;
    uint32_t count = 0;
};

/// Says that a condition is false unless a value, its subject, has a rank from `low` to `high`. In
/// `i + 1 > 5 && f(i)`, the subject is `i + 1`. A bound with no steps always holds.
struct GateBound {
    GateSlice subject; ///< The steps of the condition that compute it.
    Scalar::Kind kind = Scalar::Kind::unsigned_integer;
    uint64_t low = 0;
    uint64_t high = UINT64_MAX;
};

/// Turns a value into an unsigned number that has the same order.
uint64_t rank_of(uint64_t value, Scalar::Kind kind);

struct Gate {
    static constexpr size_t max_steps = 384;

    uint64_t length = 0;
    std::array<GateStep, max_steps> steps{};
    GateBound bound;
};

/// The gates of each address. Many conditions at one line mostly compare one subject with different
/// constants. So that is computed once, and a search finds the gates whose bounds hold.
struct GateIndex {
    static constexpr size_t max_places = 4096;
    static constexpr size_t max_tests = 4096;
    static constexpr size_t max_steps = 65536;

    struct Place {
        uint64_t address = 0; ///< The address of the line's nop, or 0 if the slot is free.
        GateSlice subjects;
    };
    struct Subject {
        GateSlice steps;
        Scalar::Kind kind = Scalar::Kind::unsigned_integer;
        GateSlice tests; ///< They are sorted by `low`.
    };
    struct Test {
        uint64_t low = 0;
        uint64_t high = 0;
        uint64_t highest = 0; ///< The greatest `high` of this test and those before it.
        GateSlice steps;
    };

    /// An address has the first free slot of `places` from this one on.
    static size_t first_slot(uint64_t address) {
        return (address * 0x9e3779b97f4a7c15 >> 32) % max_places;
    }

    std::array<Place, max_places> places;
    std::array<Subject, max_tests> subjects;
    std::array<Test, max_tests> tests;
    std::array<GateStep, max_steps> steps;
};

struct GateTable {
    /// For going back. Each belongs to the errand's breakpoint with the same index.
    std::array<Gate, 64> gates{};
    GateIndex index;
};

/// Returns nothing where C leaves the result undefined, or where memory cannot be read. It must
/// call no library function, because it runs in the middle of a kernel's code.
std::optional<uint64_t> compute(std::span<const GateStep> steps, uint64_t frame_pointer,
                                uint64_t stack_pointer);
/// Also returns true where `compute` has no result, so that gdb decides.
bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer);
/// Whether the address has gates and all of them are false, so that its trap can be skipped.
bool are_all_false(const GateIndex& index, uint64_t address, uint64_t frame_pointer,
                   uint64_t stack_pointer);
/// A checked load asks the system only once about each page. This must be called before each
/// launch, since the program may have freed memory since the last.
void forget_readable_pages();

} // namespace offload
