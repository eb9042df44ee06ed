#include "server/agent/host_model/objects.h"

namespace offload::agent {

namespace {
constexpr uint64_t fewest_leaked = 100;
} // namespace

void ObjectCounts::add(Handle object, Kind kind, const HostStack& stack, uint64_t identity) {
    Source& source =
        sources_.try_emplace({stack.hash(), identity}, Source{kind, stack}).first->second;
    // A handle that is given out again was released where we could not see it.
    if (const auto stale = live_.extract(object)) {
        --stale.mapped().source->live;
    }
    live_[object] = {&source};
    ++source.made;
    if (++source.live > source.most) {
        source.most = source.live;
        source.made_at_most = source.made;
    }
}

void ObjectCounts::change_references(Handle object, int change) {
    const auto found = live_.find(object);
    if (found == live_.end()) {
        return;
    }
    found->second.references += change;
    if (found->second.references == 0) {
        --found->second.source->live;
        live_.erase(found);
    }
}

std::vector<const ObjectCounts::Source*> ObjectCounts::growing() const {
    std::vector<const Source*> found;
    for (const auto& [key, source] : sources_) {
        // A ring of objects is full early, and a leak still grows in the last quarter of the run.
        if (source.live >= fewest_leaked && 4 * source.made_at_most > 3 * source.made) {
            found.push_back(&source);
        }
    }
    // The keys are hashes of addresses, whose order changes from run to run.
    std::ranges::stable_sort(found, std::greater(), &Source::live);
    return found;
}

} // namespace offload::agent
