#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "gdb-plugin/logic/gate_index.h"

namespace offload::plugin {

/// Compiles a condition for the newest frame, if that can be done.
std::optional<Gate> compile_gate(const Agent& agent, const std::string& condition);

/// Makes the program test the conditions of kernel breakpoints, as server/contracts/gate.h
/// describes.
///
/// A condition is compiled at its first hit after each resumption, because only then is there a
/// frame in which to find its variables. When the gate lets a work-item through, gdb tests the
/// condition again.
class Gates {
public:
    explicit Gates(const Agent& agent);

    void watch(const std::vector<gdb::Breakpoint>& breakpoints);
    /// Removes all gates and hooks, which restores the kernel's original code.
    void remove();

private:
    /// Returns the enabled breakpoints at the address, or none if any of them is unconditional or
    /// scripted.
    [[nodiscard]] std::vector<gdb::Breakpoint> conditions_at(uint64_t address) const;
    void respell(const gdb::Breakpoint& breakpoint);
    void on_hit(uint64_t address);
    /// Returns whether the gates test the whole of each condition.
    bool install(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints);
    void uninstall();

    const Agent& agent_;
    std::map<uint64_t, std::set<int>> numbers_; ///< The breakpoints at each address in a kernel.
    /// gdb's table, as it was at this resumption's first hit. It is slow to read.
    std::optional<std::vector<gdb::Trap>> traps_;
    std::map<uint64_t, gdb::Hook> hit_hooks_;
    std::map<uint64_t, uint64_t> slow_hits_;
    GateIndexWriter index_;
    std::map<uint64_t, size_t> installed_; ///< How many gates each address has in the index.
    std::set<std::string> hinted_;
    std::map<int, std::string> spellings_; ///< Each breakpoint's condition, once it is fit for gdb.
};

} // namespace offload::plugin
