// A gate tests a breakpoint's condition inside the program, where gdb would need a trap for each
// test.
//
// Each line of a kernel starts with a one-byte nop, where gdb puts its trap, and before that stands
// a five-byte instruction that does nothing. Changing its first byte makes it a call to the agent,
// which returns past the nop if the condition is false.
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
        stack_address, ///< Likewise rsp.
        load,
        convert, ///< From the kind in the operand.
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

    uint64_t address = 0; ///< Of the nop.
    uint64_t length = 0;
    std::array<GateStep, max_steps> steps{};
};

/// A trap is skipped if no gate with its address is true.
struct GateTable {
    uint64_t count = 0;
    std::array<Gate, 64> gates{};
};

/// True too where C leaves the answer open, so that gdb decides. It calls no library function.
bool evaluate(const Gate& gate, uint64_t frame_pointer, uint64_t stack_pointer);

} // namespace offload
