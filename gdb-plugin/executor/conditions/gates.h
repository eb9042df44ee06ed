#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Has the program test the conditions of kernel breakpoints, as server/contracts/gate.h describes.
///
/// A condition is compiled at its first hit after each resumption, when there is a frame to look
/// at. gdb still tests it wherever the gate lets a work-item through.
class Gates {
public:
    explicit Gates(const Agent& agent) : agent_(agent) {}

    void watch(const std::vector<gdb::Breakpoint>& breakpoints);
    /// Leaves the code as it was compiled.
    void remove();

private:
    /// Empty unless all that can stop at the address is conditional.
    [[nodiscard]] static std::vector<gdb::Breakpoint>
    conditions_at(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints);
    void on_hit(uint64_t address);
    bool install(uint64_t address, const std::vector<gdb::Breakpoint>& breakpoints);
    void uninstall();

    const Agent& agent_;
    std::map<uint64_t, gdb::Hook> probes_;
    std::map<uint64_t, uint64_t> slow_hits_;
    std::vector<uint64_t> installed_; ///< An address for each gate in the agent's table.
    std::set<std::string> hinted_;
};

} // namespace offload::plugin
