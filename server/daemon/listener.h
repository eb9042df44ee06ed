#pragma once

#include <functional>
#include <string>

namespace offload::server {

using Responder = std::function<std::string(const std::string& request)>;

/// Answers this user's requests on a listening socket, several at a time. On SIGTERM it calls
/// `finish` and ends the process at once, which ends any compiler still running.
[[noreturn]] void serve(int listening_socket, const Responder& respond,
                        const std::function<void()>& finish);

} // namespace offload::server
