#pragma once

#include "server/base/process.h"

namespace offload::test {

/// A command running on a pseudo-terminal, as it would for a person.
class Terminal {
public:
    explicit Terminal(const Command& command);
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    void type(const std::string& keys) const;
    /// Returns what was printed up to and including `text`. Throws if it never comes.
    std::string await(const std::string& text);
    std::string take(size_t bytes);
    /// Types a command and returns what it printed before the next prompt.
    std::string ask(const std::string& line);
    [[nodiscard]] pid_t pid() const { return pid_; }

private:
    void read_more(const std::string& awaited);

    Descriptor master_;
    pid_t pid_ = 0;
    std::string unread_;
};

} // namespace offload::test
