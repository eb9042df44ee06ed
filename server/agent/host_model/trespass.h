// Decides whether an access of the host's is a fault, and words the finding.
#pragma once

#include "server/agent/host_model/in_flight.h"

namespace offload::agent {

struct Trespass {
    uint64_t offset = 0; ///< In the buffer, or else in the loan.
    bool writes = false;
    BufferPointer buffer;
    CommandPointer command; ///< Null if the buffer is no business of the host's at all.
    Conflict conflict;
    uint64_t origin = 0; ///< The loan's.
};

/// Whether the host may not touch the allocation at all, whatever is in flight.
bool is_off_limits(const Buffer& allocation);
/// It neither locks nor allocates.
std::optional<Trespass> find_trespass(const HostModel& model, Span bytes, bool writes);

enum class Evidence : uint8_t {
    trap_now,     ///< The access is about to be made, so gdb can stop at it.
    trap_earlier, ///< The access has been made.
    change,       ///< The contents have changed, and the stack is that of the next API call.
};
void report_trespass(const Trespass& trespass, const HostStack& stack, Evidence evidence);

} // namespace offload::agent
