#pragma once

#include "server/agent/openmp/checks/mappings.h"
#include "server/base/memory_map.h"

namespace offload::agent::openmp {

/// Tells the host's memory from that which a region on the CPU may use: its own stacks and data,
/// and what it or the runtime allocates.
class HostPointers {
public:
    struct Source {
        Span reach;
        std::string name;
        MappingPointer holder; ///< Null for one of the region's arguments.
    };

    /// On the thread that launches the region.
    HostPointers(const Directive& region, const Mappings& all);
    /// Null unless `address`, reached from `base`, is surely the host's.
    [[nodiscard]] const Source* find(uintptr_t base, uintptr_t address) const;

private:
    void consider(const MemoryMap& map, const Mappings& all, uintptr_t pointer,
                  const std::string& name, const MappingPointer& holder);

    std::vector<Source> sources_;
    std::vector<Source> stack_and_program_;
};

} // namespace offload::agent::openmp
