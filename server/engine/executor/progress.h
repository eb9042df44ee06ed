#pragma once

#include "server/engine/executor/schedule.h"

namespace offload::engine {

/// Counts an analysed launch, and shows how far it has come to whoever reads the results.
class Progress {
public:
    explicit Progress(const Run& run) : counters_(run.context.reporter.counters()) {
        ++counters_.checked;
        counters_.sampled_launches += is_sampled(run) ? 1 : 0;
        counters_.kernel = {};
        run.kernel.kernel->display_name.copy(counters_.kernel.data(), counters_.kernel.size() - 1);
        counters_.groups_done = 0;
        counters_.groups = volume(run.launch.range.groups());
    }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { counters_.groups = 0; }

    void start_group() { ++counters_.groups_done; }
    /// Several threads may call this at once.
    void count_groups(uint64_t count) { std::atomic_ref(counters_.groups_done) += count; }
    void start_again() { counters_.groups_done = 0; }

private:
    Counters& counters_;
};

} // namespace offload::engine
