// Runs one launch on several threads. Nothing here makes that safe: see checks/kernel/trial.h.
#pragma once

#include "server/engine/executor/launch.h"

namespace offload::agent {

/// How many cores this process may use.
size_t core_count();
/// How many threads can have stacks for the launch without using up the process's mappings.
size_t most_runners(const Launch& launch);

/// Runs the work-groups on one thread for each observer, and each thread's in order. Returns false
/// if some were not run: one was abandoned, or a thread could not be set up. Only the thread whose
/// turn it is to run a launch may call it.
bool run_in_parallel(const Launch& launch, std::span<Observer* const> observers);

} // namespace offload::agent
