// Checks the host's reads of data that is newer on a device, between calls of the runtime.
#pragma once

#include <cstdint>
#include <mutex>

namespace offload::agent::openmp {

/// For the length of a call in which the runtime and the regions may touch anything.
class RuntimeCall {
public:
    /// `site` tells the program's calls apart. In a checked run, `exclusive` ones take turns.
    RuntimeCall(uintptr_t site, bool exclusive);
    RuntimeCall(const RuntimeCall&) = delete;
    RuntimeCall& operator=(const RuntimeCall&) = delete;
    ~RuntimeCall();

private:
    uintptr_t site_;
    std::unique_lock<std::recursive_mutex> turn_;
};

/// Until the next call of the runtime.
void stop_watching_host();
void conclude_at_exit();

} // namespace offload::agent::openmp
