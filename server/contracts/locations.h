#pragma once

#include "server/base/files.h"

#include <optional>

namespace offload {

/// Variables through which the command configures the plugin and the agent.
namespace variable {
constexpr const char* run_directory = "GDB_OFFLOAD_RUN";
constexpr const char* server_pid = "GDB_OFFLOAD_SERVER";
constexpr const char* route = "GDB_OFFLOAD_ROUTE";       ///< cpu, host, intel or nvidia
constexpr const char* pose = "GDB_OFFLOAD_POSE";         ///< asked, auto or never
constexpr const char* platform = "GDB_OFFLOAD_PLATFORM"; ///< If not empty, the only one to show.
constexpr const char* all_launches = "GDB_OFFLOAD_ALL_LAUNCHES";
/// The library that annotations call. include/gdb-offload.h has this name too.
constexpr const char* collector = "GDB_OFFLOAD_COLLECTOR";
constexpr const char* openmp = "GDB_OFFLOAD_OPENMP"; ///< 1 if the program has target regions alone.
constexpr const char* no_rerun = "GDB_OFFLOAD_NO_RERUN";
/// Set if the program is named later: the options with which to choose its environment then.
constexpr const char* late_options = "GDB_OFFLOAD_LATE_OPTIONS";
} // namespace variable

/// Files in a run's private directory.
namespace run_file {
constexpr const char* socket = "socket";
/// Files that the user's breakpoints name, one a line: the first candidates for kernel source.
constexpr const char* breakpoint_files = "breakpoint-files";
/// The ids of a launcher and of its gdb, for as long as gdb would rather debug one of its children.
constexpr const char* launcher = "launcher";
/// Followed by a process id: the same file, once that child has taken up the offer.
constexpr const char* claim_prefix = "claim-";
/// An encoded Analysis, whose checks are none unless the run is checked.
constexpr const char* analysis = "analysis";
/// Followed by a process id; holds the name of a program that loaded the agent.
constexpr const char* agent_prefix = "agent-";
/// Exists if a process could not start its log in the result directory.
constexpr const char* lost_log = "lost-log";
} // namespace run_file

constexpr const char* module_prefix = "kernels-";
constexpr const char* agent_library = "libgdb-offload-agent.so";

/// Whether a library stands between the program's launch call and our executor.
bool is_runtime_library(std::string_view path);
/// Whether it is DPC++'s runtime, or one of its adapters.
bool is_sycl_library(std::string_view path);
/// Whether a source file is one of Khronos's. A user's folder may be called CL too.
bool is_opencl_header(std::string_view file);

/// A file in lib/gdb-offload, found from the running program or library.
Path helper_path(const std::string& name);
Path command_path();
/// A value for OPENCL_LAYERS that puts the agent nearest to the program.
std::string with_agent_layer(const std::string& layers);
/// Where compiled kernels are kept. It may not exist yet.
Path cache_directory();
/// Where DPC++ may be installed, likeliest first.
std::vector<Path> sycl_prefixes();
std::optional<Path> find_llvm_spirv();
constexpr const char* llvm_spirv_fix =
    "micromamba create -p ~/.cache/gdb-offload-tools/llvm-spirv -c conda-forge llvm-spirv-19";

} // namespace offload
