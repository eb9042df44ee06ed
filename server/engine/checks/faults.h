// The wording of what an access can do wrong.
#pragma once

#include "server/engine/checks/findings.h"

namespace offload::engine {

struct Attempt {
    uintptr_t address = 0;
    uint64_t size = 0;
    uint32_t site = 0;
    bool reads = false;
    bool writes = false;
};

void report_out_of_bounds(Findings& findings, const Area& area, const Attempt& attempt);
/// For an area with a defect.
void report_defect(Findings& findings, const Area& area, const Attempt& attempt);
void report_access_mode(Findings& findings, const Area& area, const Attempt& attempt);
/// For a pointer to no memory of the device's. `mapped` says that the host has memory there.
void report_stray_pointer(Findings& findings, const Area& area, const Attempt& attempt,
                          bool mapped);

/// How two accesses of one launch stand to each other.
enum class Distance : uint8_t { same_phase, barrier_without_fence, other_group, other_command };
void report_race(Findings& findings, const Order& order, const Command& launch, const Area& area,
                 const Attempt& attempt, AccessKind kind, const Conflict& conflict,
                 Distance distance);

} // namespace offload::engine
