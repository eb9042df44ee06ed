#include "server/engine/patterns/launch_trace.h"

#include <mutex>

namespace offload::engine::patterns {

namespace {

/// A run that is stopped or killed loses no more than this, unless saving is slow.
constexpr std::chrono::milliseconds between_saves(50);
/// Saving takes at most one part in so many of a launch's time.
constexpr int saving_share = 20;

Pattern pattern_of(const Run& run, const Tally& tally, double scale) {
    const TracedAccess& access = tally.access;
    return {{access.place, name_of(access.kind), run.kernel.kernel->display_name},
            access.column,
            access.kind,
            access.bytes,
            access.is_member,
            access.is_indirect,
            tally.area.name,
            tally.area.space,
            run.context.annotation,
            tally.measures(scale)};
}

} // namespace

LaunchTrace::LaunchTrace(const Run& run, std::span<Tables> tables)
    : run(run), next_save_(Clock::now() + between_saves) {
    for (Tables& own : tables) {
        threads_.emplace_back(*this, own);
    }
}

std::vector<Observer*> LaunchTrace::observers() {
    std::vector<Observer*> all;
    all.reserve(threads_.size());
    for (ThreadTrace& thread : threads_) {
        all.push_back(&thread);
    }
    return all;
}

bool LaunchTrace::has_begun() const {
    return std::ranges::any_of(threads_, &ThreadTrace::traced_groups);
}

void LaunchTrace::save_now_and_then(std::shared_lock<std::shared_mutex>& tallying) {
    if (Clock::now() < next_save_) {
        return;
    }
    tallying.unlock();
    {
        const std::scoped_lock alone(tallies);
        if (const Clock::time_point start = Clock::now(); start >= next_save_) {
            save(false);
            next_save_ = start + std::max<Clock::duration>(between_saves,
                                                           saving_share * (Clock::now() - start));
        }
    }
    tallying.lock();
}

void LaunchTrace::save(bool is_final) const {
    // Each thread has its own local memory and its own copy of the module's variables. Those go by
    // their position among the launch's areas, and other memory goes by its address.
    using Key = std::pair<const TracedAccess*, uint64_t>;
    std::map<Key, std::vector<const Tally*>> shares;
    std::vector<Key> order;
    uint64_t traced = 0;
    uint64_t skipped = 0;
    for (const ThreadTrace& thread : threads_) {
        traced += thread.traced_groups();
        skipped += thread.skipped_groups();
        for (const Trace& trace : thread.traces()) {
            for (const Tally& tally : trace.tallies()) {
                const Key key{&tally.access, tally.area.position.value_or(tally.area.begin)};
                if (!tally.area.ignored) {
                    order.resize(order.size() + (shares.contains(key) ? 0 : 1), key);
                    shares[key].push_back(&tally);
                }
            }
        }
    }
    const double scale =
        static_cast<double>(traced + skipped) / static_cast<double>(std::max<uint64_t>(traced, 1));
    std::vector<Pattern> patterns;
    for (const Key& key : order) {
        const std::vector<const Tally*>& parts = shares[key];
        std::optional<Tally> sum;
        for (size_t index = 0; parts.size() > 1 && index < parts.size(); ++index) {
            (sum ? *sum : sum.emplace(parts[0]->access, parts[0]->area)).add(*parts[index]);
        }
        patterns.push_back(pattern_of(run, sum ? *sum : *parts[0], scale));
    }
    run.context.reporter.record(patterns, is_final);
}

} // namespace offload::engine::patterns
