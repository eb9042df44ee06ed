#include "server/daemon/listener.h"

#include "server/base/tell.h"
#include "server/contracts/size_limits.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include <algorithm>
#include <thread>

namespace offload::server {

namespace {

namespace asio = boost::asio;
using Protocol = asio::local::stream_protocol;
using boost::system::error_code;

struct Connection {
    Protocol::socket socket;
    std::string message;
};

bool from_this_user(Protocol::socket& socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

class Listener {
public:
    Listener(asio::io_context& io, int socket, const Responder& respond)
        : acceptor_(io, Protocol(), socket), respond_(respond) {}

    void accept() {
        acceptor_.async_accept([this](const error_code& error, Protocol::socket socket) {
            if (!error && from_this_user(socket)) {
                // If a compiler process inherited the socket, the agent would not see the end of
                // the reply.
                fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
                receive(std::make_shared<Connection>(Connection{std::move(socket), {}}));
            }
            accept();
        });
    }

private:
    void receive(const std::shared_ptr<Connection>& connection) {
        asio::async_read(connection->socket,
                         asio::dynamic_buffer(connection->message, max_message_bytes + 1),
                         [this, connection](const error_code& error, size_t) {
                             if (error == asio::error::eof) {
                                 asio::post(workers_, [this, connection] { answer(*connection); });
                             }
                         });
    }

    void answer(Connection& connection) const {
        const std::string reply = respond_(connection.message);
        error_code gone;
        if (asio::write(connection.socket, asio::buffer(reply), gone) == reply.size()) {
            shutdown(connection.socket.native_handle(), SHUT_RDWR);
        }
    }

    Protocol::acceptor acceptor_;
    const Responder& respond_;
    asio::thread_pool workers_{std::clamp(std::thread::hardware_concurrency(), 2U, 8U)};
};

} // namespace

void serve(int listening_socket, const Responder& respond) try {
    asio::io_context io;
    Listener listener(io, listening_socket, respond);
    listener.accept();
    io.run();
} catch (const std::exception& error) {
    tell_user(std::string("the server cannot go on: ") + error.what());
    _exit(2);
}

} // namespace offload::server
