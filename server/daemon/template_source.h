#pragma once

#include "server/daemon/placement.h"

namespace offload::server {

/// Places the functions that a program made from `file` by filling in placeholders, such as ${type}
/// or %d. All their other lines must be as in the file.
void place_template(Placement& placement, const Path& path, const KernelText& file);

} // namespace offload::server
