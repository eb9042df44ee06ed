#pragma once

#include "server/engine/checks/areas.h"

#include <chrono>
#include <list>
#include <set>

namespace offload::engine {

/// One launch's findings. It counts repeats without wording them again, and holds back those that
/// may turn out to be mere consequences of another.
class Findings {
public:
    Findings(const RunContext& context, const Command& launch, const Areas& areas)
        : context_(context), launch_(launch), areas_(areas) {}

    /// `word` fills in the rest of the finding. `detail` tells apart findings at one site, and
    /// `origin` is where an unwritten value came from.
    template <typename Word>
    void add(FindingKind kind, uint32_t site, Word word, uint64_t detail = 0,
             const Storage* origin = nullptr) {
        abandon_if_parallel();
        const Key key{kind, site, detail};
        if (const auto found = tallies_.find(key); found != tallies_.end()) {
            ++*found->second;
            return;
        }
        Finding finding{.kind = kind,
                        .kernel = launch_.kernel->display_name,
                        .launch = launch_.number,
                        .annotation = launch_.annotation};
        word(finding);
        file(key, std::move(finding), origin);
    }
    /// What is unwritten in this storage may be so because of a fault that was reported.
    void spoil(const Storage* storage) {
        abandon_if_parallel();
        spoiled_.insert(storage);
    }
    [[nodiscard]] bool is_spoiled(const Storage* storage) const {
        return derailed_ || spoiled_.contains(storage);
    }
    /// The work-items no longer run as the kernel means them to.
    void derail() { derailed_ = true; }
    /// What follows depends on the order of the groups. In a trial, it does not return.
    void abandon_if_parallel() const;
    void end_group();
    void end();

    // For wording.
    [[nodiscard]] Reporter& reporter() const { return context_.reporter; }
    [[nodiscard]] bool has_identifier(const Area& area) const {
        return !areas_.identifier_of(area).empty();
    }
    [[nodiscard]] const Site& site(uint32_t number) const {
        return launch_.manifest->sites.at(number);
    }
    [[nodiscard]] Location here(uint32_t site, std::string role) const;
    [[nodiscard]] Location access_at(uint32_t site, bool writes) const;
    /// The running work-item, as in "work-item (5,0,0)".
    static std::string who();
    /// As in "dst[1024]". Also sets the finding's buffer, and says where that was made.
    std::string element(Finding& finding, const Area& area, int64_t offset, uint32_t site) const;
    /// The size of one of its elements; 0 if that is not known.
    [[nodiscard]] uint32_t unit_of(const Area& area, uint32_t site) const;
    [[nodiscard]] std::vector<Location> life_of(const Area& area) const;

private:
    using Key = std::tuple<FindingKind, uint32_t, uint64_t>;
    struct Held {
        Key key;
        Finding finding;
        const Storage* origin;
    };

    void file(const Key& key, Finding finding, const Storage* origin);
    [[nodiscard]] bool is_selected(const Finding& finding) const;
    void release(bool all);

    const RunContext& context_;
    const Command& launch_;
    const Areas& areas_;
    std::map<Key, uint64_t*> tallies_;
    std::list<Held> held_;
    std::chrono::steady_clock::time_point held_since_;
    std::set<const Storage*> spoiled_;
    bool derailed_ = false;
    uint64_t ignored_ = 0;
};

} // namespace offload::engine
