#pragma once

#include "server/agent/checks/kernel/accesses.h"
#include "server/agent/checks/kernel/waits.h"
#include "server/agent/checks/world.h"

namespace offload::agent::checks {

/// The checks of the launch that is in the executor.
struct Running {
    Running(const Launch& launch, const void* const* arguments, const CommandPointer& launched,
            Bindings bindings)
        : command(*launched),
          races(world().order, launched, gdb_offload_state, command.kernel->listens),
          areas(launch, arguments, launched, std::move(bindings)) {}

    std::unique_lock<std::recursive_mutex> lock = lock_world();
    const Command& command;
    RaceDetector races;
    Areas areas;
    Findings findings{command, areas};
    Unwritten unwritten{command, findings};
    Accesses accesses{command, areas, findings, unwritten, races};
    Waits waits{areas, findings};
};

extern Running* running;

inline uint32_t resolve(uint32_t site) {
    return site == callers_site ? gdb_offload_state.site : site;
}

} // namespace offload::agent::checks
