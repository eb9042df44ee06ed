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

/// Applies a command that maps the part. Until the program waits for one that `is_early`, the
/// memory is not yet the host's to use.
Mapping apply_map(const Submission& submission, const MappingKey& key, const Operand& part,
                  bool writes, bool is_early);
/// Records the mapping as the call returns. `is_done` says that the runtime has brought the data.
void add_mapping(const MappingKey& key, Mapping mapping, bool is_done);
/// Takes in what the host has written. It must come before the real call that unmaps.
Mapping remove_mapping(const MappingKey& key);
void apply_unmap(HostModel& model, const CommandPointer& command, const Mapping& mapping);

} // namespace offload::agent
