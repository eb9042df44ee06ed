#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace offload {

/// A failure whose message is written for the user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] inline void throw_errno(const std::string& action) {
    throw Error(action + ": " + std::generic_category().message(errno));
}

} // namespace offload
