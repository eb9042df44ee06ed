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
};

struct Gate {
    static constexpr size_t max_steps = 384;

    uint64_t address = 0; ///< The address of the line's nop.
    uint64_t length = 0;
    std::array<GateStep, max_steps> steps{};
};

/// Several gates may have one address. The trap there is skipped only if all of them are false.
struct GateTable {
    uint64_t count = 0;
    std::array<Gate, 64> gates{};
};

/// Returns nothing where C leaves the result undefined, or where memory cannot be read. It must
/// call no library function, because it runs in the middle of a kernel's code.
std::optional<uint64_t> compute(std::span<const GateStep> steps, uint64_t frame_pointer,
                                uint64_t stack_pointer);
/// Also returns true where `compute` has no result, so that gdb decides.
bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer);
/// A checked load asks the system only once about each page. This must be called before each
/// launch, since the program may have freed memory since the last.
void forget_readable_pages();

} // namespace offload
