// A gate is a compiled breakpoint condition. It is tested inside the program, which is far faster
// than trapping into gdb for each test.
//
// Each line of a kernel starts with a one-byte nop, where gdb puts its trap. Before the nop stands
// a five-byte instruction that does nothing. Changing its first byte turns it into a call to the
// engine, which returns past the nop if the condition is false.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace offload {

constexpr uint8_t gate_idle = 0xa9; ///< test eax, imm32
constexpr uint8_t gate_call = 0xe8;
constexpr uint8_t gate_nop = 0x90;
constexpr uint64_t gate_bytes = 5;

struct Scalar {
    enum class Kind : uint8_t { signed_integer, unsigned_integer, floating };
    Kind kind = Kind::signed_integer;
    uint8_t bytes = 4;

    bool operator==(const Scalar&) const = default;
};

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
