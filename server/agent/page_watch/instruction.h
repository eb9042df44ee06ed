// Decodes and copies the program's x86-64 instructions. Nothing here allocates, so signal handlers
// may use it.
#pragma once

#include "server/base/span.h"

#include <array>
#include <optional>
#include <ucontext.h>

namespace offload::agent::page_watch {

constexpr uint8_t breakpoint_byte = 0xcc;
/// Our traps are `hlt`, which raises SIGSEGV. gdb would mistake a SIGTRAP for one of its own.
constexpr uint8_t trap_byte = 0xf4;

class Instruction {
public:
    using Bytes = std::array<uint8_t, 32>;

    /// Decodes the bytes at `code` as if they were at `address`. Returns nothing if they are
    /// invalid.
    static std::optional<Instruction> decode(const void* code, uintptr_t address);

    [[nodiscard]] uintptr_t address() const { return address_; }
    [[nodiscard]] uintptr_t next() const { return address_ + length_; }
    [[nodiscard]] uint8_t first_byte() const { return bytes_[0]; }

    // These describe the explicit memory operand, if there is one. Those of `push` or `movs` are
    // implicit.
    [[nodiscard]] bool reads() const { return reads_; }
    [[nodiscard]] bool writes() const { return writes_; }
    [[nodiscard]] uint64_t size() const { return size_; }
    [[nodiscard]] bool is_in_frame() const {
        return (base_ == REG_RBP || base_ == REG_RSP) && index_ < 0;
    }
    /// Returns the value of the base register, or 0 if there is none.
    [[nodiscard]] uintptr_t base(const mcontext_t& machine) const;
    [[nodiscard]] Span target(const mcontext_t& machine) const;

    /// Whether a copy at another address would have the same effect, and can take a segment prefix.
    [[nodiscard]] bool is_movable() const { return movable_; }
    [[nodiscard]] bool is_branch() const { return branch_ != Branch::none; }
    [[nodiscard]] bool is_call() const { return branch_ == Branch::call; }
    /// The address that it names relative to itself, as a direct call or a global's use does, or 0.
    [[nodiscard]] uintptr_t fixed_address() const {
        return base_ == REG_RIP ? next() + displacement_ : 0;
    }
    /// A conditional jump does not count as a branch.
    [[nodiscard]] bool is_conditional_jump() const { return is_conditional_jump_; }
    /// Whether it is a string instruction or accesses more than 8 bytes, as those in memcpy do.
    [[nodiscard]] bool moves_blocks() const { return moves_blocks_; }
    /// Writes a copy that jumps back to the next instruction.
    void copy_to(Bytes& place, bool through_gs) const;

    /// A copy borrows a register to replace the instruction pointer in a relative address. This
    /// holds the register's index and the value to restore.
    struct Loan {
        int index = -1;
        greg_t value = 0;
    };
    /// Writes a copy that ends in a trap. The instruction must not be a branch.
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
    bool is_conditional_jump_ = false;
};

} // namespace offload::agent::page_watch
