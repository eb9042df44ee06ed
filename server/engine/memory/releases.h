// Follows the order that atomics create within a launch. Say that work-item 1 writes `data` and
// then sets `ready` with a release, and work-item 2 reads `ready` with an acquire. Work-item 2 may
// then read `data` without a race, and so may anyone who later acquires from work-item 2.
#pragma once

#include "server/engine/memory/stamp.h"

#include <array>
#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

namespace offload::engine {

/// An epoch for global memory and one for local memory.
using BySpace = std::array<Stamp, 2>;

/// The usual vector clock would need an entry for every work-item. Instead, each atomic variable
/// keeps what was released through it, and a work-item keeps only which variables it has acquired,
/// and when.
class Releases {
public:
    /// Maps each atomic variable that was acquired to the epoch of its last acquire.
    using Knowledge = std::map<uint64_t, Stamp>;

    /// What one release publishes: the accesses that the work-item, its sub-group and its group
    /// each made before these epochs.
    struct Past {
        Stamp group_start = 0;
        uint32_t item = 0;
        uint32_t sub_group = 0;
        BySpace of_item{};
        BySpace of_sub_group{};
        BySpace of_group{};
    };

    static void merge(Knowledge& into, const Knowledge& from);

    void release(uint64_t variable, const Past& past, const Knowledge& known);
    [[nodiscard]] bool was_released(uint64_t variable) const {
        return overflowed() || variables_.contains(variable);
    }
    /// Whether the access with this stamp was released through a variable that `known` has
    /// acquired.
    [[nodiscard]] bool covers(const Knowledge& known, Stamp stamp, uint32_t sub_group,
                              bool local) const;
    /// Once the tables are full, any acquire counts as ordered after all that came before it. Races
    /// may then be missed, but none is made up.
    [[nodiscard]] bool overflowed() const { return entries_ >= max_entries; }

private:
    static constexpr size_t max_entries = 1 << 20;

    struct GroupPast {
        BySpace whole{};
        std::map<uint32_t, BySpace> items;
        std::map<uint32_t, BySpace> sub_groups;
    };
    struct Variable {
        std::map<Stamp, GroupPast> groups;
        Knowledge inherited;
        mutable uint64_t visited_by = 0;
    };

    std::unordered_map<uint64_t, Variable> variables_;
    size_t entries_ = 0;
    mutable uint64_t searches_ = 0;
};

} // namespace offload::engine
