// Collects the facts, by reading files and by running the probe and the debuggers.
#pragma once

#include "server/preflight/facts/facts.h"

namespace offload::preflight {

/// Throws Error if the program or the sysroot is unusable.
Facts gather(const Request& request);

/// Returns `none` if the file is not a program.
OpenMpBuild openmp_build_of(const Path& file);
/// Whether the file is a program that is itself linked with OpenCL, SYCL or Level Zero, or has
/// target regions.
bool is_offloading_program(const Path& file);

} // namespace offload::preflight
