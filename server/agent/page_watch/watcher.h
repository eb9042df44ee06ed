#pragma once

#include "server/agent/page_watch/diversion.h"
#include "server/base/span.h"

namespace offload::agent::page_watch {

/// An access of the host's that was trapped before it was made.
struct Access {
    Span bytes; ///< For an instruction, only the byte that faulted.
    bool writes = false;
    uintptr_t pc = 0;
    bool by_system_call = false;
};

enum class Verdict : uint8_t {
    allowed,
    unwatched, ///< It is allowed, and the range that it is in needs no more watching.
    finding,
};

/// The code that knows why some memory is watched.
struct Watcher {
    /// It runs in a signal handler, so it must not lock or allocate. It keeps a fixed record of a
    /// finding, for ordinary code to report.
    Verdict (*judge)(const Access& access) = nullptr;
    /// It is run straight after a finding where that is safe, and so before the access is made.
    /// Otherwise the record has to wait for the program's next API call.
    Errand report = nullptr;

    /// For a handler whose judge has made a finding.
    void report_soon(mcontext_t& machine) const;
};

} // namespace offload::agent::page_watch
