// Watches the host between API calls, for accesses to memory that it may not touch at the moment.
//
// Pages that no correct program touches are sealed. Other bytes in flight are compared with a
// snapshot, which finds writes, and are trapped in a window where one can be opened.
#pragma once

#include "server/agent/host_model/threads.h"
#include "server/engine/memory/buffer.h"

#include <set>

namespace offload::agent::checks {

/// For the length of an API call, in which the runtime and the executor may touch anything.
class ApiCall {
public:
    /// `is_idle` says, as the call ends, whether the runtime has nothing left to do.
    explicit ApiCall(bool (*is_idle)());
    ApiCall(const ApiCall&) = delete;
    ApiCall& operator=(const ApiCall&) = delete;
    ~ApiCall();

    /// Whether even a call that touches none of the program's data needs one. `may_complete` says
    /// that the program may learn from the call that a command has ended.
    static bool is_needed_by_light_call(bool may_complete);
    /// How many threads are in one.
    static int count();

private:
    bool (*is_idle_)();
    std::optional<RuntimeMark> mark_;
};

// These four need lock_world.

/// The command reads or writes this memory. `allocation` is null if it is the program's own.
void watch_transfer(const CommandPointer& command, Span span, bool writes,
                    const BufferPointer& allocation = nullptr);
/// The launch has run, and has used these buffers.
void watch_launch(const CommandPointer& command, const std::set<BufferPointer>& reached);
/// For memory that has just been allocated, and that the host may not touch.
void watch_allocation(const Buffer& allocation);
/// The memory is going back to its owner, who may put it to another use.
void stop_watching(Span span);

/// Ends the watch for good.
void stop_watching();

} // namespace offload::agent::checks
