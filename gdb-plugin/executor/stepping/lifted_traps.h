#pragma once

#include <cstdint>
#include <set>

namespace offload::plugin {

/// Takes breakpoint instructions out of the program without telling gdb, and puts them back.
///
/// gdb sees all work-items as one thread, so it cannot hide a breakpoint from only some of them.
/// That matters most for the breakpoints that gdb itself sets for `next`, `finish` and `advance`.
class LiftedTraps {
public:
    void lift(const std::set<uint64_t>& addresses);
    /// Puts back the lifted breakpoints that are still in gdb's table. Runs a command.
    void replant();
    /// Call this when gdb itself has taken all breakpoints out, as it does at a stop.
    void forget() { addresses_.clear(); }

private:
    std::set<uint64_t> addresses_;
};

} // namespace offload::plugin
