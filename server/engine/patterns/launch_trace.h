#pragma once

#include "server/engine/executor/launch.h"

namespace offload::agent::patterns {

/// Collects a launch's access patterns. `find_allocation` gives the whole of the allocation that
/// holds an address, or an empty extent.
std::shared_ptr<Observer> trace_launch(MemoryExtent (*find_allocation)(uint64_t address));

} // namespace offload::agent::patterns
