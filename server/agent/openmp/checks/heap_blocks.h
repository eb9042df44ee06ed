// Remembers how much the program has asked malloc for. malloc itself knows only a rounded size.
#pragma once

#include "server/base/span.h"

#include <optional>

namespace offload::agent::openmp {

/// Follows the allocations of all the code that is loaded now. Call it again when more may have
/// been loaded. Unless that code `is_just_loaded`, it may have freed blocks unseen, so all are
/// forgotten.
void follow_heap(bool is_just_loaded);

/// Finds the block that holds `address`, if that begins at `base` or at most `reach` bytes earlier.
std::optional<Span> heap_block_holding(uintptr_t address, uintptr_t base, uint64_t reach);

} // namespace offload::agent::openmp
