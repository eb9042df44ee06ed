// The marks that processes leave in a run's folder when they offload without the agent.
// The follower includes this file too, so it needs no C++ library.
#pragma once

#include <array>
#include <climits>
#include <cstdio>
#include <unistd.h>

namespace offload::escapes {

constexpr const char* follower_library = "libgdb-offload-follower.so";
/// The run's folder in the result directory.
constexpr const char* run_variable = "GDB_OFFLOAD_RESULTS";
constexpr const char* mark_prefix = "unwatched-";

/// A mark holds one of these, then the executable and its first two arguments, each before a NUL.
enum class Cause : char {
    environment = 'e', ///< The process lacks gdb-offload's variables.
    loader = 'l',      ///< It has them, but its OpenCL loader did not start the agent.
    regions = 'r',     ///< It has target regions, and the agent is not preloaded.
    late = 't',        ///< The run had ended.
};

/// Machines may share the folder, so the name has this one's in it.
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
