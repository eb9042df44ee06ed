#include "client/server.h"

#include "server/base/error.h"
#include "server/base/tell.h"
#include "server/contracts/channel.h"
#include "server/contracts/leftovers.h"
#include "server/contracts/locations.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

namespace offload::client {

namespace {

constexpr const char* prefix = "gdb-offload-";

Path run_parent() {
    for (const char* name : {"TMPDIR", "XDG_RUNTIME_DIR"}) {
        const Path parent = environment_value(name).value_or("");
        // LD_PRELOAD may name a file in this directory, and it is split at spaces and colons.
        if (parent.is_absolute() && access(parent.c_str(), W_OK | X_OK) == 0 &&
            parent.string().find_first_of(" :") == std::string::npos &&
            fits_socket_address(parent / (std::string(prefix) + "XXXXXX") / run_file::socket)) {
            return parent;
        }
    }
    return "/tmp";
}

Path usable_cache(const Path& run_directory) {
    try {
        make_private_directory(cache_directory());
        return cache_directory();
    } catch (const Error& error) {
        tell_user(error.what() +
                  std::string(", so compiled kernels are not kept; set GDB_OFFLOAD_CACHE."));
        return run_directory / "cache";
    }
}

/// Our environment was set up for the user's program. Its library path may hold another LLVM, and
/// dozens of variables affect clang and lld. So the server inherits only the variables that it
/// needs.
EnvironmentChanges without_programs_environment() {
    static const Strings own{"PATH",          "HOME",         "TMPDIR",      "XDG_*",
                             "GDB_OFFLOAD_*", "DEBUGINFOD_*", "*SAN_OPTIONS"};
    EnvironmentChanges changes;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::strcspn(*entry, "="));
        if (std::ranges::none_of(own, [&](const auto& glob) { return matches_glob(glob, name); })) {
            changes[name] = std::nullopt;
        }
    }
    changes["LD_LIBRARY_PATH"] = environment_value("GDB_OFFLOAD_LIBRARY_PATH");
    return changes;
}

} // namespace

Server::Server(const std::vector<Path>& source_directories) : directory_(run_parent(), prefix) {
    Command command{.words = {helper_path("gdb-offload-server"), directory(),
                              usable_cache(directory()), std::to_string(getsid(0))},
                    .environment = without_programs_environment()};
    command.words.insert(command.words.end(), source_directories.begin(), source_directories.end());
    // The socket is listening before the server starts, so nobody has to wait for the server.
    pid_ = spawn(command, listen_at(directory() / run_file::socket).get(), -1, STDERR_FILENO,
                 orphan_signal);
}

std::optional<Outcome> Server::outcome() const {
    // The server is not reaped here, so that its process id cannot be reused before the destructor
    // signals it.
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
        return std::nullopt;
    }
    return Outcome{info.si_code == CLD_EXITED ? Outcome::End::exited : Outcome::End::signalled,
                   info.si_status};
}

Server::~Server() {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
}

} // namespace offload::client
