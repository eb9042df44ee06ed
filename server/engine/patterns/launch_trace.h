#pragma once

#include "server/engine/executor/progress.h"
#include "server/engine/patterns/thread_trace.h"

namespace offload::engine::patterns {

/// Adds up what the threads of one launch have traced, and reports that as access patterns.
class LaunchTrace {
public:
    /// There is a thread for each of `tables`.
    LaunchTrace(const Run& run, std::span<Tables> tables);

    [[nodiscard]] std::vector<Observer*> observers();
    [[nodiscard]] bool has_begun() const;
    /// Saves the patterns so far, if that is due. The thread gives up `tallying` meanwhile, and so
    /// will all others when they call this next.
    void save_now_and_then(std::shared_lock<std::shared_mutex>& tallying);
    /// No thread may be running a group.
    void save(bool is_final) const;

    const Run& run;
    Progress progress{run};
    std::shared_mutex tallies;

private:
    using Clock = std::chrono::steady_clock;

    std::deque<ThreadTrace> threads_;
    Clock::time_point next_save_;
};

} // namespace offload::engine::patterns
