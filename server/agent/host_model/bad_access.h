// Decides whether an access of the host's is a fault, and words the finding.
#pragma once

#include "server/agent/host_model/in_flight.h"

namespace offload::agent {

struct BadAccess {
    uint64_t offset = 0; ///< The offset in the buffer, or else in the watched span.
    bool writes = false;
    BufferPointer buffer;
    /// The command that it races with; null if the host may not touch the buffer at all.
    CommandPointer command;
    Conflict conflict;
    uint64_t origin = 0; ///< The origin of the watched span.
    bool is_before_write_back =
        false; ///< The command is complete, but a sycl::buffer owns the memory.
};

/// Whether the host may not touch the allocation at all, whatever is in flight.
bool is_off_limits(const Buffer& allocation);
/// Returns what is wrong with an access to `bytes`, if anything. It neither locks nor allocates, so
/// a signal handler may call it.
std::optional<BadAccess> find_bad_access(const HostModel& model, Span bytes, bool writes);

enum class Evidence : uint8_t {
    trap_now,     ///< The access is about to be made, so gdb can stop at it.
    trap_earlier, ///< The access has been made.
    change,       ///< The contents have changed, and the stack is that of the next API call.
};
void report_bad_access(const BadAccess& bad_access, const HostStack& stack, Evidence evidence);

} // namespace offload::agent
