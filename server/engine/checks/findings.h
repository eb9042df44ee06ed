#pragma once

#include "server/engine/checks/areas.h"

#include <chrono>
#include <list>
#include <set>

namespace offload::engine {

/// Collects one launch's findings. A repeat is counted without being worded again.
///
/// One mistake often causes others: a write that misses its buffer leaves an element unwritten, and
/// a later read of that element is not worth a finding. So races and uses of unwritten values are
/// held back for a while, and dropped if they turn out to follow from another fault.
class Findings {
public:
    Findings(const RunContext& context, const Command& launch, const Areas& areas)
        : context_(context), launch_(launch), areas_(areas) {}

    /// These bits of a data race's `detail` say that an asynchronous copy is one of its sides, and
    /// that its site is a barrier's.
    static constexpr uint64_t with_copy = uint64_t{1} << 63;
    static constexpr uint64_t at_barrier = uint64_t{1} << 62;

    /// `word` fills in the rest of the finding. `detail` tells apart findings at one site, and
    /// `origin` is where an unwritten value came from.
    template <typename Word>
    void add(FindingKind kind, uint32_t site, Word word, uint64_t detail = 0,
             const Storage* origin = nullptr) {
        abandon_if_parallel();
        if (was_found_before_going_back(kind, site)) {
            return;
        }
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
    /// Counts further repeats of a finding that has been added with no `detail`.
    void add_repeats(FindingKind kind, uint32_t site, uint64_t count) {
        *tallies_.at({kind, site, 0}) += count;
    }
    /// Notes that a fault has hit this storage, and may be the reason why parts of it are
    /// unwritten.
    void mark_faulty(const Storage* storage) {
        abandon_if_parallel();
        faulty_.insert(storage);
    }
    [[nodiscard]] bool is_faulty(const Storage* storage) const {
        return control_flow_broken_ || faulty_.contains(storage);
    }
    /// Notes that a divergent barrier or a deadlock has broken the kernel's control flow. Races and
    /// unwritten values are not reported after that.
    void mark_control_flow_broken() { control_flow_broken_ = true; }
    [[nodiscard]] bool is_control_flow_broken() const { return control_flow_broken_; }
    /// Notes that a fault in an asynchronous copy has been reported. Races with copies are not
    /// reported after that.
    void mark_copies_faulty() { copies_faulty_ = true; }
    /// Call this before anything that depends on the order of the groups. In a parallel run it does
    /// not return, and the launch starts again on one thread.
    void abandon_if_parallel() const;
    void end_group();
    void end();

    // The rest helps to word findings.
    [[nodiscard]] Reporter& reporter() const { return context_.reporter; }
    [[nodiscard]] const Settings& settings() const { return context_.settings; }
    [[nodiscard]] const Areas& areas() const { return areas_; }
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
    /// While this is set, findings name this work-item of a device in place of the running one.
    static inline thread_local std::optional<Size3> device_item;
    /// Names an element, as in "dst[1024]". It also sets the finding's buffer, and adds the line
    /// that created the buffer.
    std::string element(Finding& finding, const Area& area, int64_t offset, uint32_t site) const;
    /// The size of one of the area's elements; 0 if that is not known.
    [[nodiscard]] uint32_t unit_of(const Area& area, uint32_t site) const;
    [[nodiscard]] std::vector<Location> life_of(const Area& area) const;

private:
    using Key = std::tuple<FindingKind, uint32_t, uint64_t>;
    struct Held {
        Key key;
        Finding finding;
        const Storage* origin;
    };

    static bool was_found_before_going_back(FindingKind kind, uint32_t site);
    void file(const Key& key, Finding finding, const Storage* origin);
    [[nodiscard]] bool follows_from_fault(const Key& key, const Storage* origin) const;
    [[nodiscard]] bool is_selected(const Finding& finding) const;
    void release(bool all);

    const RunContext& context_;
    const Command& launch_;
    const Areas& areas_;
    std::map<Key, uint64_t*> tallies_;
    std::list<Held> held_;
    std::chrono::steady_clock::time_point held_since_;
    std::set<const Storage*> faulty_;
    bool control_flow_broken_ = false;
    bool copies_faulty_ = false;
    uint64_t ignored_ = 0;
};

} // namespace offload::engine
