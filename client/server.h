#pragma once

#include "server/base/files.h"
#include "server/base/process.h"

#include <sys/types.h>

namespace offload::client {

/// This run's server and its private directory. It lasts until this object is destroyed or this
/// process ends, so it goes on serving after an exec.
class Server {
public:
    explicit Server(const std::vector<Path>& source_directories);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    [[nodiscard]] const Path& directory() const { return directory_.path(); }
    [[nodiscard]] pid_t pid() const { return pid_; }
    /// How it ended, if it has.
    [[nodiscard]] std::optional<Outcome> fate() const;

private:
    TemporaryDirectory directory_;
    pid_t pid_ = 0;
};

} // namespace offload::client
