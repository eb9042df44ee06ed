#pragma once

#include "server/engine/executor/progress.h"
#include "server/engine/executor/runners.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/memory/memory_state.h"

#include <set>

namespace offload::engine {

/// Runs launches under the checks: on several threads if that is likely to be faster, or else on
/// one.
class Checker {
public:
    using Buffers = std::set<BufferPointer>;

    /// `scratch` is a folder for temporary files.
    explicit Checker(Path scratch) : runners_(std::move(scratch)) {}

    /// Returns the buffers that the launch has reached.
    Buffers check(const Run& run, const TrackedLaunch& tracked, Workplace& workplace);

private:
    /// What a kernel's earlier launches have shown.
    struct Experience {
        std::chrono::duration<double> time_per_item = std::chrono::microseconds(1);
        bool needs_one_thread = false;
    };

    size_t choose_threads(const Run& run);
    /// Returns nothing if the attempt was undone, so that the launch has yet to run.
    std::optional<Buffers> try_in_parallel(const Run& run, const TrackedLaunch& tracked,
                                           size_t threads, Progress& progress);

    Runners runners_;
    std::map<const LoadedKernel*, Experience> experience_;
};

} // namespace offload::engine
