// How gdb-offload's processes find each other: environment variables, file names and install paths.
#pragma once

#include "server/base/files.h"

#include <optional>

namespace offload {

/// The environment variables through which the client configures the plugin and the agent.
namespace variable {
constexpr const char* run_directory = "GDB_OFFLOAD_RUN";
constexpr const char* server_pid = "GDB_OFFLOAD_SERVER";
constexpr const char* route = "GDB_OFFLOAD_ROUTE"; ///< cpu, host, intel or nvidia
/// When the CPU poses as a GPU: asked, auto or never.
constexpr const char* pose = "GDB_OFFLOAD_POSE";
/// If not empty, the only OpenCL platform that the program is shown.
constexpr const char* platform = "GDB_OFFLOAD_PLATFORM";
/// The vendor's Level Zero driver that the adapter wraps, as a path or a soname. If it is empty,
/// the adapter uses our CPU driver.
constexpr const char* level_zero_driver = "GDB_OFFLOAD_ZE_DRIVER";
constexpr const char* all_launches = "GDB_OFFLOAD_ALL_LAUNCHES";
/// The library that annotations call. include/gdb-offload.h has this name too.
constexpr const char* collector = "GDB_OFFLOAD_COLLECTOR";
/// Is 1 if the program offloads only through OpenMP's target regions.
constexpr const char* openmp = "GDB_OFFLOAD_OPENMP";
/// If the user sets this to 1, binaries whose source is unknown are refused, so that the program
/// builds them again.
constexpr const char* rebuild = "GDB_OFFLOAD_REBUILD";
constexpr const char* no_rerun = "GDB_OFFLOAD_NO_RERUN";
/// Set when gdb starts without a program, as under an editor. It holds the options with which the
/// plugin chooses the program's environment later.
constexpr const char* late_options = "GDB_OFFLOAD_LATE_OPTIONS";
/// Is 1 if gdb replays a SYCL kernel, which has no SYCL runtime beside it to tell by.
constexpr const char* replays_sycl = "GDB_OFFLOAD_REPLAYS_SYCL";
} // namespace variable

/// Files in a run's private directory.
namespace run_file {
constexpr const char* socket = "socket";
/// Lists the files that the user's breakpoints name, one a line. The server searches these first
/// for a kernel's source.
constexpr const char* breakpoint_files = "breakpoint-files";
/// Holds the process ids of a launcher and of its gdb. It exists while gdb offers to debug one of
/// the launcher's children instead.
constexpr const char* launcher = "launcher";
/// A child accepts that offer by renaming the file to this prefix and its own process id.
constexpr const char* claim_prefix = "claim-";
/// Holds an encoded Analysis. Its checks are `none` unless the run is checked.
constexpr const char* analysis = "analysis";
/// Each process that loads the agent writes its program's name to a file named with this prefix and
/// its process id.
constexpr const char* agent_prefix = "agent-";
/// Exists if a process could not start its log in the result directory.
constexpr const char* lost_log = "lost-log";
/// If this folder exists, the server keeps each program's recipe there for captures, with its
/// files, under the name of its module.
constexpr const char* programs = "programs";
/// The process that creates this file makes the run's one capture.
constexpr const char* capture_claim = "capture-claim";
/// Exists once that capture has its name.
constexpr const char* captured = "captured";
/// Holds the exit status that a replay's comparison calls for.
constexpr const char* replay_status = "replay-status";
} // namespace run_file

/// Kernel text that is in no file of the user's is saved in the cache, as sources/HASH/NAME.
namespace saved_source {
constexpr const char* folder = "sources";
constexpr size_t hash_length = 12;
} // namespace saved_source
/// Whether the file is such a copy, in any cache.
bool is_saved_source(std::string_view file);

/// In a run's folder, the files that `check --capture` has yet to give their names start with this.
constexpr const char* capture_prefix = "capture-";
/// The program that stands in for the user's in a replay.
constexpr const char* replay_program = "gdb-offload-replay";

/// The file name of every compiled kernel module starts with this.
constexpr const char* module_prefix = "kernels-";
constexpr const char* agent_library = "libgdb-offload-agent.so";
/// Level Zero's loader loads this library as a driver, when ZE_ENABLE_ALT_DRIVERS names it.
constexpr const char* level_zero_library = "libgdb-offload-level-zero.so";

/// Whether a library is ours or a runtime's, so that its frames lie between the program's launch
/// call and the engine.
bool is_runtime_library(std::string_view path);
/// Whether a library is DPC++'s runtime or one of its plug-in backends.
bool is_sycl_library(std::string_view path);
/// Whether a source file is one of Khronos's headers. A folder named CL is not enough to tell,
/// because a user may have one too.
bool is_opencl_header(std::string_view file);

/// The path of a file in lib/gdb-offload, found relative to the running program or library.
Path helper_path(const std::string& name);
Path command_path();
/// Adds the agent to a value of OPENCL_LAYERS, as the layer nearest to the program.
std::string with_agent_layer(const std::string& layers);
/// Where compiled kernels are kept. It may not exist yet.
Path cache_directory();
/// Where DPC++ may be installed, likeliest first.
std::vector<Path> sycl_prefixes();
std::optional<Path> find_llvm_spirv();
constexpr const char* llvm_spirv_fix =
    "micromamba create -p ~/.cache/gdb-offload-tools/llvm-spirv -c conda-forge llvm-spirv-19";

} // namespace offload
