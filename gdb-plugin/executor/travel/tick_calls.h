#pragma once

#include "gdb-plugin/executor/state/timeline.h"

namespace offload::plugin {

/// Turns a module's ticks into calls, and back. The plugin does this rather than the engine,
/// because only gdb knows where its own breakpoints are in the code.
class TickCalls {
public:
    void turn_on(const Timeline& timeline);
    void turn_off();
    /// Call this when the process has ended.
    void forget() { clock_ = 0; }

private:
    void rewrite(bool as_calls) const;

    uint64_t clock_ = 0; ///< That of the module whose ticks are calls, or 0.
    std::vector<Tick> ticks_;
};

} // namespace offload::plugin
