#include "server/contracts/channel.h"

#include "server/base/error.h"
#include "server/contracts/size_limits.h"

#include <array>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace offload {

namespace {

using Attach = int (*)(int, const sockaddr*, socklen_t);

Descriptor open_socket(const Path& path, Attach attach, const std::string& failure) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.string().copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (!result ||
        attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        throw_errno(failure);
    }
    return result;
}

constexpr const char* server_gone = "gdb-offload's server is gone (start gdb-offload again)";

} // namespace

Exchange::Exchange(const Path& socket, std::string_view request) {
    check_size("the message to gdb-offload's server", request.size(), max_message_bytes);
    connection_ = open_socket(socket, connect, server_gone);
    while (!request.empty()) {
        const ssize_t count = send(connection_.get(), request.data(), request.size(), MSG_NOSIGNAL);
        if (count >= 0) {
            request.remove_prefix(static_cast<size_t>(count));
        } else if (errno != EINTR) {
            throw_errno(server_gone);
        }
    }
    shutdown(connection_.get(), SHUT_WR);
}

std::string Exchange::await_reply() {
    std::string reply;
    std::array<char, 16384> chunk{};
    while (true) {
        const ssize_t count = read(connection_.get(), chunk.data(), chunk.size());
        if (count > 0) {
            reply.append(chunk.data(), static_cast<size_t>(count));
            check_size("the reply of gdb-offload's server", reply.size(), max_message_bytes);
        } else if (count == 0 && !reply.empty()) {
            return reply;
        } else if (count == 0 || errno != EINTR) {
            throw Error(server_gone);
        }
    }
}

Descriptor listen_at(const Path& socket) {
    const std::string failure = "cannot listen at " + socket.string();
    Descriptor listener = open_socket(socket, bind, failure);
    std::filesystem::permissions(socket, std::filesystem::perms::owner_all);
    if (listen(listener.get(), SOMAXCONN) != 0) {
        throw_errno(failure);
    }
    return listener;
}

bool fits_socket_address(const Path& socket) {
    return socket.string().size() < sizeof(sockaddr_un::sun_path);
}

} // namespace offload
