#pragma once

#include "server/base/files.h"

namespace offload {

/// One exchange with the server: each side sends one message and then shuts its half.
/// Nothing is shared between exchanges, so threads and forks cannot interleave.
class Exchange {
public:
    Exchange(const Path& socket, std::string_view request);
    std::string await_reply();

private:
    Descriptor connection_;
};

Descriptor listen_at(const Path& socket);
bool fits_socket_address(const Path& socket);

} // namespace offload
