#pragma once

#include "server/engine/executor/pacer.h"
#include "server/engine/executor/runners.h"
#include "server/engine/executor/work_group.h"
#include "server/engine/patterns/thread_trace.h"

namespace offload::engine::patterns {

/// Runs launches of traced copies, and reports their access patterns.
class Tracer {
public:
    Tracer(Runners& runners, Pacer& pacer) : runners_(runners), pacer_(pacer) {}

    void trace(const Run& asked, Workplace& workplace);

private:
    Runners& runners_;
    Pacer& pacer_;
    std::vector<Tables> tables_; ///< One for each thread.
};

} // namespace offload::engine::patterns
