#include "server/agent/openmp/runtime_call.h"

#include "server/agent/openmp/checks/host.h"
#include "server/agent/openmp/next.h"
#include "server/agent/openmp/regions.h"
#include "server/base/shared.h"

#include <unistd.h>

namespace offload::agent::openmp {

namespace {
thread_local int depth = 0;
thread_local bool is_in_exclusive_call = false;
} // namespace

RuntimeCall::RuntimeCall(uintptr_t caller, bool exclusive) : caller_(caller) {
    if (depth++ == 0 && is_checked()) {
        track(unwatch_host);
    }
    if (exclusive && is_checked() && !std::exchange(is_in_exclusive_call, true)) {
        static auto& mutex = lasting<Mutex>();
        exclusion_ = std::unique_lock(mutex);
    }
}

RuntimeCall::~RuntimeCall() {
    if (exclusion_) {
        exclusion_.unlock();
        is_in_exclusive_call = false;
    }
    // Only the main thread is watched. Most others belong to the runtime, and run no host code.
    if (--depth == 0 && is_checked() && gettid() == getpid()) {
        watch_host(caller_);
    }
}

} // namespace offload::agent::openmp
