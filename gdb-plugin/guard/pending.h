#pragma once

#include <set>

namespace offload::plugin {

/// Editors set a pending breakpoint first and give it a condition afterwards. gdb then disables the
/// breakpoint when it next loads a library that does not hold the line. This class enables it
/// again.
class Pending {
public:
    /// The user has changed the breakpoint, or gdb has found its code.
    void note_changed(int number);
    /// Enables the breakpoints that are no longer pending. If `all` is true, it enables the pending
    /// ones too.
    void restore(bool all);

private:
    std::set<int> at_risk_;
};

} // namespace offload::plugin
