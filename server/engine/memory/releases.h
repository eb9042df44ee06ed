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

/// The order that atomics create within a launch.
///
/// A vector clock would have an entry for every work-item. Here each atomic variable keeps what was
/// released through it, and a work-item keeps only which variables it has acquired, and when.
class Releases {
public:
    /// From an atomic variable to the epoch at which it was last acquired.
    using Knowledge = std::map<uint64_t, Stamp>;

    /// A work-item's accesses before these epochs are released.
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
    /// Whether the access is before something that `known` has acquired.
    [[nodiscard]] bool covers(const Knowledge& known, Stamp stamp, uint32_t sub_group,
                              bool local) const;
    /// From then on, any acquire counts as ordered after all that came before it.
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
