#pragma once

#include "server/agent/session/log.h"
#include "server/engine/executor/schedule.h"
#include "server/engine/executor/work_group.h"

namespace offload::agent {

/// Counts an analysed launch, and shows how far it is to whoever reads the results.
class Progress {
public:
    explicit Progress(const Launch& launch) {
        const Size3 groups = group_count(launch.range);
        ++counters_.checked;
        counters_.sampled_launches += is_sampled(launch) ? 1 : 0;
        counters_.kernel = {};
        launch.kernel->kernel->display_name.copy(counters_.kernel.data(),
                                                 counters_.kernel.size() - 1);
        counters_.groups_done = 0;
        counters_.groups = groups[0] * groups[1] * groups[2];
    }

    void start_group() { ++counters_.groups_done; }
    /// From any thread.
    void count_groups(uint64_t count) { std::atomic_ref(counters_.groups_done) += count; }
    void start_again() { counters_.groups_done = 0; }
    [[nodiscard]] uint64_t groups_started() const { return counters_.groups_done; }
    void finish() { counters_.groups = 0; }

private:
    Counters& counters_ = counters();
};

} // namespace offload::agent
