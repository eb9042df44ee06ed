#pragma once

#include "server/engine/timeline/timeline.h"

namespace offload::engine {

Timeline::Routines timeline_routines();
/// The engine calls this before it writes to a launch's memory on a kernel's behalf.
void keep_for_undoing(const void* address, uint64_t size);

} // namespace offload::engine
