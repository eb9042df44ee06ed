// A process escapes if it offloads without the agent, so that its launches are not analysed. It
// then leaves a file, called a mark, in the run's folder. The follower includes this header, so
// nothing here may need the C++ library.
#pragma once

#include <array>
#include <climits>
#include <cstdio>
#include <unistd.h>

namespace offload::escapes {

constexpr const char* follower_library = "libgdb-offload-follower.so";
/// The environment variable that names the run's folder in the result directory.
constexpr const char* run_variable = "GDB_OFFLOAD_RESULTS";
constexpr const char* mark_prefix = "unwatched-";

/// Why a process escaped. A mark holds this letter, the executable and the first two arguments,
/// each followed by a NUL.
enum class Cause : char {
    environment = 'e', ///< The process lacks gdb-offload's variables.
    loader = 'l',      ///< The variables are set, but the OpenCL loader did not start the agent.
    level_zero_loader = 'z', ///< Level Zero's loader was told of the adapter, but did not start it.
    level_zero_driver =
        'd',       ///< The process uses a Level Zero driver that the adapter does not wrap.
    regions = 'r', ///< The process has target regions, and the agent is not preloaded.
    late = 't',    ///< The process began to offload after the run had ended.
};

/// Several machines may share the folder, so the file's name includes the host name.
inline std::array<char, PATH_MAX> mark_path(const char* run, pid_t process) {
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), host.size() - 1);
    for (char& letter : host) {
        letter = letter == '/' ? '_' : letter;
    }
    std::array<char, PATH_MAX> path{};
    const int length = std::snprintf(path.data(), path.size(), "%s/%s%s-%d", run, mark_prefix,
                                     host.data(), process);
    return length < PATH_MAX ? path : std::array<char, PATH_MAX>{};
}

} // namespace offload::escapes
