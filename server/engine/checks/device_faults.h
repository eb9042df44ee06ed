// Turns what a device copy has recorded into the findings that the executor would have made.
#pragma once

#include "server/contracts/device_report.h"
#include "server/engine/context/run_context.h"
#include "server/engine/memory/memory_state.h"

#include <span>

namespace offload::engine {

/// What one of a device copy's given pointers leads into.
struct GivenArea {
    BufferPointer buffer; ///< Null for local memory, and for a null pointer.
    uint64_t offset = 0;  ///< How far into the area the pointer leads.
    uint64_t size = 0;
};

/// The launch's command must have its kernel and range, and the device copy's manifest. Throws
/// Error if a record makes no sense.
void report_device_faults(std::span<const device_report::TestRecord> records,
                          std::span<const GivenArea> given, const TrackedLaunch& tracked,
                          const RunContext& context);

} // namespace offload::engine
