// Watches the host between API calls, for accesses to memory that it may not touch at the moment.
//
// Pages that no correct program touches are sealed, so that any access to them traps. Other bytes
// in flight share their pages with data that the program may use. They are compared with a snapshot
// at the next API call, which finds writes. Where it is safe, a window is opened too: until the
// next API call their pages trap, and each access is judged and then let through.
#pragma once

#include "server/agent/host_model/in_flight.h"
#include "server/agent/host_model/snapshot.h"
#include "server/agent/host_model/threads.h"

#include <atomic>

namespace offload::agent {

/// An access that a signal handler has trapped, for ordinary code to report.
struct TrappedAccess {
    enum class Stage : uint8_t { empty, filling, full };
    std::atomic<Stage> stage;
    page_watch::Access access;
    HostStack stack;
};

struct WatchState {
    InFlight in_flight;
    Snapshot snapshot;
    TrappedAccess trap;
    /// What has been trapped since the last API call. Its memory stays open, so that the access
    /// can be made.
    std::vector<Span> trapped;
    std::set<uint64_t> origins_with_findings;
    bool has_new_allocation = false;
    bool runtime_is_idle = false;
    bool stopped = false;
};

/// Pauses the watch for the length of an API call, in which the runtime and the engine may touch
/// anything.
class WatchPause {
public:
    /// `is_idle` says, as the call ends, whether the runtime has nothing left to do.
    explicit WatchPause(bool (*is_idle)());
    WatchPause(const WatchPause&) = delete;
    WatchPause& operator=(const WatchPause&) = delete;
    ~WatchPause();

    /// Whether even a call that touches none of the program's data needs a pause. `may_complete`
    /// says that the program may learn from the call that a command has ended.
    static bool is_needed_by_light_call(bool may_complete);
    /// How many threads are in a pause.
    static int count();

private:
    bool (*is_idle_)();
    std::optional<RuntimeMark> mark_;
};

/// Watches memory that a transfer reads or writes. `allocation` is null for the program's own
/// memory.
void watch_transfer(HostModel& model, const CommandPointer& command, Span span, bool writes,
                    const BufferPointer& allocation = nullptr);
/// Watches the buffers that a launch has used. Call this after the launch has run.
void watch_launch(HostModel& model, const CommandPointer& command,
                  const std::set<BufferPointer>& reached);
/// Watches a new allocation, if the host may not touch it.
void watch_allocation(HostModel& model, const Buffer& allocation);
/// Stops watching memory that is going back to its owner, who may put it to another use.
void stop_watching(HostModel& model, Span span);

/// Ends the watch for good.
void stop_watching();

} // namespace offload::agent
