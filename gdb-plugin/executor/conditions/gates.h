#pragma once

#include "gdb-plugin/executor/state/agent.h"
#include "server/contracts/gate_table.h"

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
    [[nodiscard]] static std::vector<gdb::Breakpoint>
    conditions_at(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints);
    void respell(const gdb::Breakpoint& breakpoint);
    void on_hit(uint64_t address);
    /// Returns whether the gates test the whole of each condition.
    bool install(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints);
    void uninstall();

    const Agent& agent_;
    std::map<uint64_t, gdb::Hook> hit_hooks_;
    std::map<uint64_t, uint64_t> slow_hits_;
    std::vector<uint64_t> installed_; ///< An address for each gate in the agent's table.
    std::set<std::string> hinted_;
    std::map<int, std::string> spellings_; ///< Each breakpoint's condition, once it is fit for gdb.
};

} // namespace offload::plugin
