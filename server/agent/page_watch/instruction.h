// One x86-64 instruction of the program's, for signal handlers. Nothing here allocates.
#pragma once

#include "server/base/span.h"

#include <array>
#include <optional>
#include <ucontext.h>

namespace offload::agent::page_watch {

constexpr uint8_t breakpoint_byte = 0xcc;
/// `hlt`, which raises SIGSEGV. gdb would take a SIGTRAP for its own.
constexpr uint8_t trap_byte = 0xf4;

class Instruction {
public:
    using Bytes = std::array<uint8_t, 32>;

    /// `code` holds it, and it runs at `address`. Nothing if it is no instruction.
    static std::optional<Instruction> decode(const void* code, uintptr_t address);

    [[nodiscard]] uintptr_t address() const { return address_; }
    [[nodiscard]] uintptr_t next() const { return address_ + length_; }
    [[nodiscard]] uint8_t first_byte() const { return bytes_[0]; }

    // About the one memory operand that it spells out, if it has one.
    [[nodiscard]] bool reads() const { return reads_; }
    [[nodiscard]] bool writes() const { return writes_; }
    [[nodiscard]] uint64_t size() const { return size_; }
    [[nodiscard]] bool is_in_frame() const {
        return (base_ == REG_RBP || base_ == REG_RSP) && index_ < 0;
    }
    /// 0 if it has no base register.
    [[nodiscard]] uintptr_t base(const mcontext_t& machine) const;
    [[nodiscard]] Span target(const mcontext_t& machine) const;

    /// Whether a copy of it does the same elsewhere, and can take a segment prefix.
    [[nodiscard]] bool is_movable() const { return movable_; }
    [[nodiscard]] bool is_branch() const { return branch_ != Branch::none; }
    [[nodiscard]] bool moves_blocks() const { return moves_blocks_; }
    /// Writes a copy that jumps back to the next instruction.
    void copy_to(Bytes& place, bool through_gs) const;

    /// A register that stands in for the instruction pointer in a copy, and its own value.
    struct Loan {
        int index = -1;
        greg_t value = 0;
    };
    /// Writes a copy that ends in a trap. Not for a branch.
    Loan copy_with_trap(Bytes& place, mcontext_t& machine) const;
    /// Carries out a call, jump or return.
    void take_branch(mcontext_t& machine) const;

private:
    enum class Branch : uint8_t { none, call, jump, back };

    uintptr_t address_ = 0;
    std::array<uint8_t, 15> bytes_{};
    uint8_t length_ = 0;
    uint8_t modrm_offset_ = 0;
    uint8_t scale_ = 0;
    int base_ = -1; ///< These three are indices of mcontext_t's registers.
    int index_ = -1;
    int spare_ = -1;
    int64_t displacement_ = 0;
    uint64_t size_ = 0;
    Branch branch_ = Branch::none;
    bool reads_ = false;
    bool writes_ = false;
    bool movable_ = false;
    bool moves_blocks_ = false;
};

} // namespace offload::agent::page_watch
