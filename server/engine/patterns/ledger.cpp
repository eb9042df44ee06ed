#include "server/engine/patterns/ledger.h"

#include "server/agent/session/log.h"
#include "server/base/shared.h"

#include <unistd.h>

namespace offload::agent::patterns {

namespace {

struct Entry {
    size_t slot = 0;
    Measures settled; ///< Of the launches that have ended.
};

Entry& entry_for(const Tally& tally, const std::string& kernel, const std::string& annotation) {
    static auto& entries = lasting<std::map<std::string, Entry>>();
    static const ProcessLogWriter* owner = nullptr;
    // A forked child has a log of its own.
    if (std::exchange(owner, &log_writer()) != &log_writer()) {
        entries.clear();
    }
    const TracedAccess& access = tally.access;
    Pattern pattern{{access.place, name_of(access.kind), kernel},
                    access.column,
                    access.kind,
                    access.bytes,
                    access.is_member,
                    access.is_indirect,
                    tally.area.name,
                    tally.area.space,
                    annotation};
    const auto [entry, fresh] = entries.try_emplace(pattern.identity());
    if (fresh) {
        add_context(pattern.location);
        entry->second.slot = log_writer().add(pattern);
    }
    return entry->second;
}

} // namespace

void record(const std::vector<const Tally*>& tallies, const std::string& kernel,
            const std::string& annotation, double scale, bool final) {
    const auto lock = lock_world();
    std::map<Entry*, Measures> launch;
    for (const Tally* tally : tallies) {
        Measures& measures = launch[&entry_for(*tally, kernel, annotation)];
        measures.merge(tally->measures(scale));
        measures.launches = 1;
        measures.sampled_launches = std::min<uint64_t>(measures.sampled_launches, 1);
    }
    for (auto& [entry, measures] : launch) {
        Measures all = entry->settled;
        all.merge(measures);
        log_writer().update(entry->slot, all);
        if (final) {
            entry->settled = all;
        }
    }
}

} // namespace offload::agent::patterns
