// Notes the line at which a region crashes, and then lets the crash take its course.
#pragma once

#include "server/agent/openmp/common/directive.h"

namespace offload::agent::openmp {

/// Watches for crashes while this lives. Several threads may each have one.
class CrashWatch {
public:
    explicit CrashWatch(const Directive& region);
    CrashWatch(const CrashWatch&) = delete;
    CrashWatch& operator=(const CrashWatch&) = delete;
    ~CrashWatch();

private:
    const Directive& region_;
};

/// Each thread calls this as it joins a team, so that an overflow of its stack can be handled.
void prepare_thread_for_crash();

} // namespace offload::agent::openmp
