// While part of a buffer is mapped, the host counts as a command in flight that reads or writes all
// of that part.
#pragma once

#include "server/agent/host_model/queues.h"

namespace offload::agent {

struct MappingKey {
    Handle buffer; ///< Null where an allocation is mapped at its own address.
    void* pointer;

    auto operator<=>(const MappingKey&) const = default;
};

struct Mapping {
    Operand part;
    bool writes = false;
    bool has_pattern =
        false;           ///< Its unwritten bytes hold the pattern that shows the host's writes.
    CommandPointer host; ///< Stands for the host. It is null if the mapping is not followed.
};

/// Applies a command that maps `part`. `is_early` says that the call does not block, so the host
/// must not use the memory until the program has waited.
Mapping apply_map(const Submission& submission, const MappingKey& key, const Operand& part,
                  bool writes, bool is_early);
/// Records the mapping as the call returns. `is_done` says that the runtime has brought the data.
void add_mapping(const MappingKey& key, Mapping mapping, bool is_done);
/// Marks what the host has written, and removes the mapping. Call this before the real unmap.
Mapping remove_mapping(const MappingKey& key);
void apply_unmap(HostModel& model, const CommandPointer& command, const Mapping& mapping);

} // namespace offload::agent
