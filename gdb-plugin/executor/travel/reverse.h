#pragma once

#include "gdb-plugin/executor/travel/stop_points.h"
#include "gdb-plugin/executor/travel/travel.h"

namespace offload::plugin {

/// gdb's reverse commands, for kernels. Elsewhere they do what gdb's own would.
class Reverse {
public:
    Reverse(Agent& agent, Travel& travel);

private:
    /// Returns whether a further step may follow.
    bool go_back(Errand::Goal goal);
    void explain_start(const Arrival& arrival) const;

    Agent& agent_;
    Travel& travel_;
    WatchedMemory watched_;
};

/// Says why an errand has ended early, if it has.
bool explain_mishap(const Arrival& arrival);
/// Why the past does not begin with the launch, as a sentence; empty if it does.
std::string explain_beginning(const Timeline& timeline);

} // namespace offload::plugin
