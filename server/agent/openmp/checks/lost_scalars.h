#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp {

/// Reports the scalars that the region assigns in a private copy, and that the host goes on to
/// read.
void check_lost_scalars(const Directive& region);

} // namespace offload::agent::openmp
