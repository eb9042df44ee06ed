#pragma once

#include <functional>
#include <string>

namespace offload::server {

using Responder = std::function<std::string(const std::string& request)>;

/// Answers this user's requests on a listening socket, several at a time, until the process ends.
void serve(int listening_socket, const Responder& respond);

} // namespace offload::server
