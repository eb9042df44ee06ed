// `gdb-offload control` steers a run through a file in the run's folder, which every machine of the
// job can see.
#pragma once

#include "server/base/files.h"

namespace offload {

enum class Directive : uint8_t { none, pause, resume, stop };

struct Control {
    Directive directive = Directive::none;
    uint64_t serial = 0; ///< Grows with each directive, so that a process notices a repeated one.
};

Control read_control(const Path& run);
/// Throws Error.
void give_directive(const Path& run, Directive directive);

} // namespace offload
