#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp::gnu {

/// libgomp is given no names, so they are read from the directive's text. Where several variables
/// have the same map type, a clause gets them all, as in "a or b".
void name_clauses(Directive& directive);

} // namespace offload::agent::openmp::gnu
