#pragma once

#include <cstdint>
#include <set>

namespace offload::plugin {

/// Takes breakpoint instructions out of the program behind gdb's back, and puts them back.
///
/// To gdb all work-items are one thread, so it offers no way to hide a breakpoint from some of
/// them, least of all the ones that it sets itself for `next`, `finish` and `advance`.
class LiftedTraps {
public:
    void lift(const std::set<uint64_t>& addresses);
    /// Puts back those that gdb still has in its table. Runs a command.
    void replant();
    /// For when gdb has taken all breakpoints out itself, as it does at a stop.
    void forget() { addresses_.clear(); }

private:
    std::set<uint64_t> addresses_;
};

} // namespace offload::plugin
