#pragma once

#include "server/engine/executor/pacer.h"
#include "server/engine/executor/progress.h"
#include "server/engine/executor/runners.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/memory/memory_state.h"
#include "server/engine/memory/spare_pages.h"

#include <set>

namespace offload::engine {

/// Runs launches under the checks: in a vector copy or on several threads if that is likely to be
/// faster, or else one work-item after another.
class Checker {
public:
    using Buffers = std::set<BufferPointer>;

    Checker(Runners& runners, Pacer& pacer) : runners_(runners), pacer_(pacer) {}

    /// Returns the buffers that the launch has reached.
    Buffers check(const Run& run, const TrackedLaunch& tracked, Workplace& workplace);

private:
    /// Returns nothing if the attempt was undone, so that the launch has yet to run.
    std::optional<Buffers> try_in_parallel(const Run& run, const TrackedLaunch& tracked,
                                           size_t threads, Progress& progress);

    Runners& runners_;
    Pacer& pacer_;
    SparePages spares_;
};

} // namespace offload::engine
