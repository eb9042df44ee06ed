#pragma once

#include <set>

namespace offload::plugin {

/// If a pending breakpoint is given a condition afterwards, as editors do, gdb disables it at the
/// next library that does not hold its line. This enables it again.
class Pending {
public:
    /// The user has changed the breakpoint, or gdb has found its code.
    void note_changed(int number);
    /// Enables those that have found their code, or with `all`, the rest too.
    void restore(bool all);

private:
    std::set<int> at_risk_;
};

} // namespace offload::plugin
