#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Keeps a step in a region on its thread. The others must run meanwhile, or it could wait for them
/// for ever, so breakpoints are that thread's alone until the step is over.
class RegionStepping {
public:
    explicit RegionStepping(const Regions& regions);

    void on_resume();
    /// Returns whether the step has left the region's code, and the program has been run on.
    bool on_stop(const gdb::Stop& stop);
    void release();

private:
    void run_on(const RegionThread& thread);

    const Regions& regions_;
    std::optional<RegionThread> asked_;
    std::optional<RegionThread> stepping_;
    std::vector<int> held_;
    std::optional<gdb::Hook> arrival_;
};

} // namespace offload::plugin
