#include "tests/support/terminal.h"

#include "server/base/error.h"

#include <array>
#include <csignal>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

namespace offload::test {

Terminal::Terminal(const Command& command) {
    int master = -1;
    const winsize size{.ws_row = 1000, .ws_col = 300};
    pid_ = forkpty(&master, nullptr, nullptr, &size);
    if (pid_ == 0) {
        Command plain = command;
        plain.environment["TERM"] = "dumb";
        std::filesystem::current_path(command.directory);
        exec(plain);
    }
    master_ = Descriptor(master);
}

Terminal::~Terminal() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

void Terminal::type(const std::string& keys) const {
    write_all(master_.get(), keys);
}

void Terminal::read_more(const std::string& awaited) {
    constexpr int patience_ms = 60'000;
    pollfd ready{master_.get(), POLLIN, 0};
    std::array<char, 4096> chunk{};
    const ssize_t count =
        poll(&ready, 1, patience_ms) > 0 ? read(master_.get(), chunk.data(), chunk.size()) : 0;
    if (count <= 0) {
        throw Error("\"" + awaited + "\" never came; the terminal shows:\n" + unread_);
    }
    unread_.append(chunk.data(), static_cast<size_t>(count));
}

std::string Terminal::await(const std::string& text) {
    while (!contains(unread_, text)) {
        read_more(text);
    }
    return take(unread_.find(text) + text.size());
}

std::string Terminal::take(size_t bytes) {
    while (unread_.size() < bytes) {
        read_more(count_of(bytes, "byte"));
    }
    std::string seen = unread_.substr(0, bytes);
    unread_.erase(0, bytes);
    return seen;
}

std::string Terminal::ask(const std::string& line) {
    type(line + "\n");
    return await("(gdb) ");
}

} // namespace offload::test
