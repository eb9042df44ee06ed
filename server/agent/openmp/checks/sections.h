#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp {

/// Reports each section that runs past the end of the host's array or block. Call it before the
/// runtime copies anything, since that may crash.
void check_sections(const Directive& directive);

} // namespace offload::agent::openmp
