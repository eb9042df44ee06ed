#pragma once

#include "server/base/mutex.h"

#include <cstdint>

namespace offload::agent::openmp {

/// Lives for the length of one call into the OpenMP runtime. The runtime and the agent may touch
/// any memory during the call, so the host's reads are watched only between calls.
///
/// Calls nest when the runtime calls its own API, or a region contains a directive. Only the
/// outermost call on a thread stops and restarts the watch.
class RuntimeCall {
public:
    /// `caller` is the return address. In a checked run, only one thread at a time may be inside an
    /// `exclusive` call, because a running region has the devices' memory protected.
    RuntimeCall(uintptr_t caller, bool exclusive);
    RuntimeCall(const RuntimeCall&) = delete;
    RuntimeCall& operator=(const RuntimeCall&) = delete;
    ~RuntimeCall();

private:
    uintptr_t caller_;
    std::unique_lock<Mutex> exclusion_;
};

} // namespace offload::agent::openmp
