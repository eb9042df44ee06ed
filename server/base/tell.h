#pragma once

#include "server/base/files.h"

#include <unistd.h>

namespace offload {

/// Writes a line to standard error. A failure is ignored, so the work goes on even if the stream is
/// closed or its disk is full.
inline void tell_user(const std::string& sentence) {
    write_all(STDERR_FILENO, "gdb-offload: " + sentence + "\n");
}

} // namespace offload
