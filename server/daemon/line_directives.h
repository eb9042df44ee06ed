// Follows the #line directives in a program's own text.
#pragma once

#include "server/daemon/cache.h"
#include "server/daemon/placement.h"
#include "server/daemon/source_finder.h"

namespace offload::server {

/// Places the text that a directive assigns to a file, on the lines that the directive says. If no
/// file of that name has the text there, a copy with that name is saved in the cache.
void follow_line_directives(Placement& placement, const SearchPlaces& places,
                            const std::vector<Path>& candidates, const Cache& cache);

} // namespace offload::server
