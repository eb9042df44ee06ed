// The Unix socket through which the agent sends requests to the server.
#pragma once

#include "server/base/files.h"

namespace offload {

/// One request to the server and its reply, on a connection of their own. Each side sends one
/// message and then closes its direction. Exchanges share nothing, so the messages of threads and
/// forked processes cannot interleave.
class Exchange {
public:
    Exchange(const Path& socket, std::string_view request);
    std::string await_reply();

private:
    Descriptor connection_;
};

Descriptor listen_at(const Path& socket);
/// Whether the path is short enough to be the address of a Unix socket.
bool fits_socket_address(const Path& socket);

} // namespace offload
