#pragma once

#include "server/base/files.h"

#include <unistd.h>

namespace offload {

/// A line on standard error. The work goes on even if that is closed, or on a full disk.
inline void tell_user(const std::string& sentence) {
    write_all(STDERR_FILENO, "gdb-offload: " + sentence + "\n");
}

} // namespace offload
