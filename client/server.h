#pragma once

#include "server/base/files.h"
#include "server/base/process.h"

#include <sys/types.h>

namespace offload::client {

/// This run's server and its private directory. The server runs until this object is destroyed or
/// this process ends, so it keeps running when this process becomes gdb.
class Server {
public:
    explicit Server(const std::vector<Path>& source_directories);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    [[nodiscard]] const Path& directory() const { return directory_.path(); }
    [[nodiscard]] pid_t pid() const { return pid_; }
    /// How the server ended, or nothing if it is still running.
    [[nodiscard]] std::optional<Outcome> outcome() const;

private:
    TemporaryDirectory directory_;
    pid_t pid_ = 0;
};

} // namespace offload::client
