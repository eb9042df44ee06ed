// Words the findings about mappings. Each one names the clause that would fix it.
#pragma once

#include "server/agent/openmp/checks/mapping.h"
#include "server/base/host_stack.h"

namespace offload::agent::openmp {

/// Finds the innermost line of the user's code on this thread's stack.
Location here(std::string role);
/// As in "byte 40 of a[0:n]".
std::string byte_of(const Mapping& mapping, uint64_t offset);
/// As in "device 0, map(to) at a.c:10".
std::string describe_origin(const Mapping& mapping);

/// An access that the calling thread is about to make in a region.
struct Use {
    const Directive& region;
    Span bytes;
    bool writes = false;
};

Finding beyond_section(const Use& use, const Mapping& mapping);
Finding on_other_device(const Use& use, const Mapping& mapping);
Finding after_unmapping(const Use& use, const Mapping& mapping);
Finding doubtful_read(const Use& use, const Mapping& mapping, uint8_t doubts);
/// `pointer` names what the address came from, if that is known. `holder` is the mapping it was in.
Finding unmapped_pointer(const Use& use, const std::string& pointer, const Mapping* holder);
Finding null_pointer(const Use& use);
Finding stale_in_shared_region(const Directive& region, const Mapping& mapping, uint64_t offset);
Finding stale_read_in_shared_region(const Use& use, const Mapping& mapping);
Finding doubtful_host_read(const HostStack& stack, const Mapping& mapping, uint64_t offset,
                           uint8_t doubts);
Finding leak_of(const Mapping& mapping);

} // namespace offload::agent::openmp
