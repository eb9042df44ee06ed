// `gdb-offload control` steers a run through a file in the run's folder, which every machine of the
// job can see.
#pragma once

#include "server/base/files.h"

#include <chrono>

namespace offload {

enum class Directive : uint8_t { none, pause, resume, stop };

struct Control {
    Directive directive = Directive::none;
    uint64_t serial = 0; ///< Grows with each directive, so that a process notices a repeated one.
};

/// A process may act on what it has read for this long, so that tiny launches need not each read
/// the file.
constexpr std::chrono::milliseconds control_lifetime(1);

Control read_control(const Path& run);
/// Returns once no process on this machine can be acting on an older directive. Throws Error.
void give_directive(const Path& run, Directive directive);

} // namespace offload
