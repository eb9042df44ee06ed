// Words and reports the findings about memory accesses.
#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

/// An access that a work-item is about to make.
struct Attempt {
    uintptr_t address = 0;
    uint64_t size = 0;
    uint32_t site = 0;
    bool reads = false;
    bool writes = false;
};

void report_out_of_bounds(Findings& findings, const Area& area, const Attempt& attempt);
/// Reports an access to memory that is freed, is another device's, or was not declared to the
/// launch.
void report_defect(Findings& findings, const Area& area, const Attempt& attempt);
void report_access_mode(Findings& findings, const Area& area, const Attempt& attempt);
/// Reports a pointer that leads into none of the device's memory. `mapped` says that the host has
/// memory at that address.
void report_stray_pointer(Findings& findings, const Area& area, const Attempt& attempt,
                          bool mapped);

/// What lies between two accesses that race. It decides the advice.
enum class Distance : uint8_t { same_phase, barrier_without_fence, other_group, other_command };
void report_race(Findings& findings, const Order& order, const Command& launch, const Area& area,
                 const Attempt& attempt, AccessKind kind, const Conflict& conflict,
                 Distance distance);

} // namespace offload::engine
