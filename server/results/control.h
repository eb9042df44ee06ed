// How `gdb-offload control` reaches a run: by a file in its folder, which all of its machines see.
#pragma once

#include "server/base/files.h"

namespace offload {

enum class Directive : uint8_t { none, pause, resume, stop };

struct Control {
    Directive directive = Directive::none;
    uint64_t serial = 0; ///< Differs each time, so that a directive can be given again.
};

Control read_control(const Path& run);
/// Throws Error.
void give_directive(const Path& run, Directive directive);

} // namespace offload
