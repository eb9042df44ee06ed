#pragma once

#include "server/engine/memory/buffer.h"

namespace offload::agent::checks {

/// After all of the program's destructors, reports the allocations that are left, and the buffers
/// that `live` returns. Then marks the log as finished.
void report_leaks_at_exit(std::vector<BufferPointer> (*live)());
/// `clean` says whether the program is ending well, and so should have tidied up.
void look_for_leaks_at_exit(void (*search)(bool clean));

} // namespace offload::agent::checks
