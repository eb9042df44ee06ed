// The compiled conditions that the plugin gives the engine. gate.h says how they are reached.
#pragma once

#include "server/contracts/gate.h"

namespace offload {

/// One step of a stack machine. Integers are held extended to 64 bits, and floats as doubles.
struct GateStep {
    enum class Operation : uint8_t {
        constant,
        frame_address, ///< Pushes rbp plus the operand.
        stack_address, ///< Pushes rsp plus the operand.
        load,
        convert, ///< Converts to `type` from the Scalar::Kind in the operand.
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
    static constexpr size_t max_steps = 96;

    uint64_t address = 0; ///< The address of the line's nop.
    uint64_t length = 0;
    std::array<GateStep, max_steps> steps{};
};

/// Several gates may have one address. The trap there is skipped only if all of them are false.
struct GateTable {
    uint64_t count = 0;
    std::array<Gate, 64> gates{};
};

/// Also returns true where C leaves the result undefined, so that gdb decides. It must call no
/// library function, because it runs in the middle of a kernel's code.
bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer);

} // namespace offload
