// What the host may not touch at the moment, and the findings when it does.
#pragma once

#include "server/agent/checks/host/threads.h"
#include "server/agent/checks/model/buffer.h"

namespace offload::agent::checks {

/// For the length of an API call, in which the runtime and the executor may touch anything.
class ApiCall {
public:
    /// `is_idle` says, as the call ends, whether the runtime has nothing left to do.
    explicit ApiCall(bool (*is_idle)());
    ApiCall(const ApiCall&) = delete;
    ApiCall& operator=(const ApiCall&) = delete;
    ~ApiCall();

    /// Whether even a call that touches none of the program's data needs one.
    static bool is_always_needed();
    /// How many threads are in one.
    static int count();

private:
    bool (*is_idle_)();
    std::optional<RuntimeMark> mark_;
};

/// The command reads or writes this memory of the program's own.
void watch_memory(const CommandPointer& command, Span span, bool writes);
/// The command uses the buffer, which may live in the program's own memory.
void watch_buffer(const CommandPointer& command, const BufferPointer& buffer);
/// Ends the watch for good.
void stop_watching();

} // namespace offload::agent::checks
