#pragma once

#include "server/agent/openmp/checks/mapping.h"
#include "server/agent/page_watch/instruction.h"

namespace offload::agent::openmp {

/// Lists the instructions of a loaded device image that access memory outside their stack frame.
/// Arming replaces the first byte of each with a trap, so that we see the access before it happens.
class DeviceCode {
public:
    /// `image` is the file that was loaded `bias` bytes from its own addresses.
    DeviceCode(std::string_view image, uintptr_t bias);
    /// `functions` holds the original code at each of some addresses.
    explicit DeviceCode(const std::map<uintptr_t, std::string_view>& functions);

    [[nodiscard]] bool holds(uintptr_t address) const {
        return text_.overlaps({address, address + 1});
    }
    /// Returns the original instruction, or null if none is listed at that address. A signal
    /// handler may call this.
    [[nodiscard]] const page_watch::Instruction* at(uintptr_t address) const;
    [[nodiscard]] const std::vector<TrapRecord>& records() const { return records_; }
    void arm() const;
    void disarm() const;
    static void disarm(const page_watch::Instruction& instruction);

private:
    void add(uintptr_t begin, std::string_view code);

    Span text_;
    std::vector<page_watch::Instruction> instructions_;
    std::vector<TrapRecord> records_;
};

/// Copies of trapped instructions. A thread runs the copy and jumps back, so the trap can stay in
/// place for other threads. The copies are never freed, since a thread may still be inside one.
class Detours {
public:
    Detours();

    /// Returns the address of the copy, or 0 if none can be made. With `through_gs`, the copy adds
    /// the GS segment's base to the address that it accesses.
    uintptr_t copy_of(const page_watch::Instruction& instruction, bool through_gs);

private:
    void* memory_;
    std::map<std::pair<uintptr_t, bool>, uintptr_t> made_;
};

} // namespace offload::agent::openmp
