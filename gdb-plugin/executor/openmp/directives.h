#pragma once

#include "gdb-plugin/executor/state/agent.h"

#include <set>

namespace offload::plugin {

/// Makes a breakpoint on a directive's line stop once for each launch, although that line has code
/// in every function that the compiler outlines from it. The breakpoint stops on the host if it
/// can. Otherwise it stops at the region's entry, since clang may give the host's code another
/// line.
class DirectiveBreakpoints {
public:
    explicit DirectiveBreakpoints(const Agent& agent) : agent_(agent) {}

    void note_host_stop(const gdb::Stop& stop);
    void disable_extra_locations() const;

private:
    [[nodiscard]] bool is_outlined_directive_line(const gdb::Place& place) const;

    const Agent& agent_;
    std::set<int> stop_on_host_;
};

} // namespace offload::plugin
