#pragma once

#include "server/agent/openmp/checks/mappings.h"
#include "server/base/memory_map.h"

namespace offload::agent::openmp {

/// Recognises addresses that belong to the host, and that a GPU could not reach. A region on the
/// CPU also uses ordinary memory for its own stacks, data and allocations, so we recognise only the
/// main thread's stack, the program's own data, and what the pointers given to the region lead to.
class HostPointers {
public:
    struct Source {
        Span reach;
        std::string name;
        MappingPointer holder; ///< The mapping that holds the pointer, or null for an argument.
    };

    /// The thread that launches the region must call this, since it looks at that thread's stack.
    HostPointers(const Directive& region, const Mappings& all);
    /// Returns null unless `address` is certainly the host's. `base` is the value of the base
    /// register of the instruction that accesses it.
    [[nodiscard]] const Source* find(uintptr_t base, uintptr_t address) const;

private:
    void consider(const MemoryMap& map, const Mappings& all, uintptr_t pointer,
                  const std::string& name, const MappingPointer& holder);

    std::vector<Source> sources_;
    std::vector<Source> stack_and_program_;
};

} // namespace offload::agent::openmp
