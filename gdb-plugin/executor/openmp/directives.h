#pragma once

#include "gdb-plugin/executor/state/agent.h"

#include <set>

namespace offload::plugin {

/// A directive's line has code in every function that the compiler makes of it. This makes a
/// breakpoint there stop once for each launch: on the host, or else at the region's entry, since
/// clang may give the host's code another line.
class DirectiveBreakpoints {
public:
    explicit DirectiveBreakpoints(const Agent& agent) : agent_(agent) {}

    void note_host_stop(const gdb::Stop& stop);
    void trim() const;

private:
    [[nodiscard]] bool is_part(const gdb::Place& place) const;

    const Agent& agent_;
    std::set<int> stop_on_host_;
};

} // namespace offload::plugin
