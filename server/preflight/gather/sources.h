// The sources of facts that `gather` combines.
#pragma once

#include "server/preflight/facts/facts.h"

namespace offload::preflight {

/// Reads /sys, /proc and /dev below `sysroot`.
System read_system(const Path& sysroot);
Program inspect_program(const Path& given);
OpenCl probe_opencl(const Program& program, const System& system, DeviceChoice device);
LevelZeroProbe probe_level_zero(const Program& program, bool debugging);
/// Runs the debugger to ask for its versions.
Debugger probe_debugger(const std::string& name, bool use_cache);
Path find_gdbserver_ze(const Path& gdb_oneapi);

} // namespace offload::preflight
