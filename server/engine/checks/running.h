#pragma once

#include "server/engine/checks/accesses.h"
#include "server/engine/checks/parallel_run.h"
#include "server/engine/checks/waits.h"
#include "server/engine/memory/memory_state.h"

namespace offload::agent::checks {

/// The checks of the launch that is in the executor, or of one of its threads. Needs lock_world.
struct Running {
    Running(const Launch& launch, const void* const* arguments, const CommandPointer& launched,
            Bindings bindings, Share* share = nullptr)
        : command(*launched), races(world().order, launched, running_state(),
                                    command.kernel->uses_atomic_or_volatile_result,
                                    share != nullptr ? &share->epochs() : nullptr),
          areas(launch, arguments, launched, std::move(bindings), share) {}

    const Command& command;
    RaceDetector races;
    Areas areas;
    Findings findings{command, areas};
    Unwritten unwritten{command, findings};
    Accesses accesses{command, areas, findings, unwritten, races};
    Waits waits{areas, findings};
};

inline Running*& running() {
    return PerRunner<Running>::get();
}

inline uint32_t resolve(uint32_t site) {
    return site == callers_site ? running_state().site : site;
}

} // namespace offload::agent::checks
