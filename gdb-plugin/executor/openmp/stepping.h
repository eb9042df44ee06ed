#pragma once

#include "gdb-plugin/executor/state/regions.h"

namespace offload::plugin {

/// Keeps a step in a target region on the thread that began it. The other threads have to keep
/// running, or the stepping thread could wait for them for ever. So all breakpoints are restricted
/// to the stepping thread until the step is over.
class RegionStepping {
public:
    explicit RegionStepping(const Regions& regions);

    void on_resume();
    /// If the step has left the region's code, this resumes the program and returns true.
    bool on_stop(const gdb::Stop& stop);
    void release();

private:
    void run_to_caller(const RegionThread& thread);

    const Regions& regions_;
    std::optional<RegionThread> about_to_step_;
    std::optional<RegionThread> stepping_;
    std::vector<int> confined_;
    std::optional<gdb::Hook> arrival_;
};

} // namespace offload::plugin
