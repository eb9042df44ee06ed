// The host model follows what the program does through an offload API, in the terms of no
// particular one, and finds the host's mistakes. This file has all of its state.
//
// One lock protects it. A function that takes a HostModel expects its caller to hold that lock, and
// any other takes the lock itself. A checked launch holds it while it runs. Nobody calls the
// runtime with it held, because the runtime may wait for a thread that needs it.
#pragma once

#include "server/agent/host_model/buffers.h"
#include "server/agent/host_model/mappings.h"
#include "server/agent/host_model/objects.h"
#include "server/agent/host_model/watch.h"
#include "server/base/shared.h"

#include <deque>
#include <unordered_map>

namespace offload::agent {

struct QueueRecord {
    CommandPointer barrier;        ///< Any new command follows this one.
    std::set<CommandPointer> ends; ///< The commands that nothing in the queue follows.
    int references = 1;            ///< The program's own.
};

struct BufferRecord {
    BufferPointer buffer;
    Handle parent = nullptr;
    bool on_cpu = false;
    int references = 1; ///< The program's own.
    int children = 0;
    bool has_callback = false; ///< The program wants to hear when the runtime destroys it.
    bool held_back = false;    ///< The program has released it, and the runtime has not been told.
};

struct HostModel {
    engine::MemoryState memory;

    std::unordered_map<Handle, QueueRecord> queues;
    std::unordered_map<Handle, CommandPointer> events;
    std::map<Handle, CommandPointer> unset_host_events;
    uint64_t launches = 0;
    /// How many threads wait for commands that a host event may be holding up.
    int waiting_threads = 0;

    std::unordered_map<Handle, BufferRecord> buffers;
    std::multimap<MappingKey, Mapping> mappings;

    /// Maps the program's pointer to the runtime's, which differs if the allocation was padded.
    std::map<uintptr_t, void*> runtime_pointers;
    /// The allocations that have pages to themselves, where the host's accesses can be trapped.
    std::map<uintptr_t, BufferPointer> with_own_pages;
    std::deque<uintptr_t> recently_freed; ///< Their pages are still sealed.

    ObjectCounts objects;
    WatchState watch;
};

inline Shared<HostModel>& shared_host_model() {
    static auto& model = lasting<Shared<HostModel>>();
    return model;
}

inline Shared<HostModel>::Access lock_host_model() {
    return shared_host_model().lock();
}

} // namespace offload::agent
