#pragma once

#include "gdb-plugin/executor/state/agent.h"

namespace offload::plugin {

/// Provides `info offload launches` and `offload catch`.
class Launches {
public:
    explicit Launches(const Agent& agent);

    /// Tells the agent which catchpoints there are.
    void synchronise(const std::vector<gdb::Breakpoint>& breakpoints) const;
    /// Returns whether a catchpoint stopped the program, and says which if so.
    bool announce(const gdb::Stop& stop);

private:
    [[nodiscard]] std::string describe(uint64_t number) const;
    void list() const;
    void add_catchpoint(Catch what, const std::string& pattern);

    const Agent& agent_;
    std::map<int, std::string> caught_; ///< What each catchpoint has just caught.
};

} // namespace offload::plugin
