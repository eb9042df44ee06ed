// Keeps a kernel's breakpoint from stopping in the host's code.
//
// A kernel in a string, or a SYCL lambda, shares its file with the host's code. Until the kernel is
// built, gdb puts the breakpoint on the nearest line that the host has.
#pragma once

#include "gdb-plugin/core/loader.h"

namespace offload::plugin {

/// Whether the location is in the host's code, although the breakpoint names a work-item or a line
/// inside a raw string.
bool is_stray_location(const gdb::Breakpoint& breakpoint, const gdb::Location& location);
/// From now on, disables every such location before the program can reach it.
void disable_stray_locations(Loader& loader);

} // namespace offload::plugin
