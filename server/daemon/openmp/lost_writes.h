// Finds the scalars that a target region assigns in vain. A scalar that no clause names is
// firstprivate, so the region has a copy, and the host never sees what becomes of that.
//
// Nothing is mapped for such a scalar, so there is nothing to watch while the program runs. We read
// the unoptimised code of the region and of its caller instead.
#pragma once

#include "server/contracts/messages.h"

namespace offload::server {

LostWritesReply find_lost_writes(const LostWritesRequest& request);

} // namespace offload::server
