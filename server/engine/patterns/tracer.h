#pragma once

#include "server/engine/executor/work_group.h"
#include "server/engine/patterns/tally.h"

namespace offload::engine::patterns {

/// Runs launches of traced copies, and reports their access patterns. Its tables are large, so it
/// keeps them from one launch to the next.
class Tracer {
public:
    void trace(const Run& run, Workplace& workplace);

    struct Tables {
        std::vector<TraceTable> by_access;
        std::vector<Pages<Row>> rows;
    };

private:
    Tables tables_;
};

} // namespace offload::engine::patterns
