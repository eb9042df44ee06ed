// Words and reports the findings about memory accesses.
#pragma once

#include "server/engine/checks/findings.h"
#include "server/engine/memory/races.h"

namespace offload::engine {

/// An access that a work-item is about to make.
struct Attempt {
    uintptr_t address = 0;
    uint64_t size = 0;
    uint32_t site = 0;
    bool reads = false;
    bool writes = false;
    uint32_t alignment = 1; ///< What the type that is accessed requires.
};

void report_out_of_bounds(Findings& findings, const Area& area, const Attempt& attempt);
/// Reports an index outside a row or a member of `area`.
void report_overrun(Findings& findings, const Area& area, const InnerArray& array, int64_t index,
                    uint32_t site);
/// Reports the access if it is inside the area and not aligned.
void check_alignment(Findings& findings, const Area& area, const Attempt& attempt);
/// Reports an access to memory that is freed, is another device's, was not declared to the launch,
/// or belongs to a function that has returned.
void report_defect(Findings& findings, const Area& area, const Attempt& attempt);
void report_access_mode(Findings& findings, const Area& area, const Attempt& attempt);
/// Reports a pointer that leads into none of the device's memory. `mapped` says that the host has
/// memory at that address.
void report_stray_pointer(Findings& findings, const Area& area, const Attempt& attempt,
                          bool mapped);

/// What lies between two accesses that race. It decides the advice.
enum class Distance : uint8_t { same_phase, barrier_without_fence, other_group, other_command };

/// An access that races with an earlier one.
struct Race {
    Access access;
    Conflict conflict;
    Distance distance = Distance::same_phase;
    uint32_t barrier_site = 0; ///< The group's last barrier.
};

void report_race(Findings& findings, const Order& order, const Command& launch, const Area& area,
                 const Attempt& attempt, const Race& race);

} // namespace offload::engine
