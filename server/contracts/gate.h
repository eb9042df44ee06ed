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

} // namespace offload
