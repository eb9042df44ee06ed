#pragma once

#include "server/agent/page_watch/diversion.h"
#include "server/base/span.h"

namespace offload::agent::page_watch {

/// An access by the host's code, which was trapped before it was made.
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

/// The callbacks of the check that asked for some memory to be watched.
struct Watcher {
    /// Decides whether an access is a finding. It runs in a signal handler, so it must not lock or
    /// allocate. It stores a finding in a fixed record, for ordinary code to report.
    Verdict (*judge)(const Access& access) = nullptr;
    /// Reports the stored finding before the access is made. Where that is unsafe it is not called,
    /// and the record waits for the program's next API call.
    Errand report = nullptr;

    /// A signal handler calls this after a finding. It diverts the thread to `report` if that is
    /// safe.
    void report_soon(mcontext_t& machine) const;
};

} // namespace offload::agent::page_watch
