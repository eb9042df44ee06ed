// Finds out whether all of the process's other threads will sleep until this thread wakes them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace offload::agent::page_watch {

/// A thread that waits on a futex with no time limit. Only a signal or a system call wakes it.
struct Sleeper {
    uint64_t thread = 0;
    uintptr_t futex = 0;
    uintptr_t stack_pointer = 0;
    uint64_t sleeps = 0; ///< How often it has gone to sleep.

    bool operator==(const Sleeper&) const = default;
};

/// Returns all the other threads, or nothing if one of them is not a sleeper. We read their states
/// one by one, so only two equal answers in a row show that all slept at the same time.
std::optional<std::vector<Sleeper>> find_sleepers();
/// Like `find_sleepers`, but first waits briefly for running threads, because a runtime's threads
/// spin for a while before they sleep.
std::optional<std::vector<Sleeper>> await_sleepers();

} // namespace offload::agent::page_watch
