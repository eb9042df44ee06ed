// Finds out whether the process's other threads will stay still for as long as this one lets them.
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

/// All the other threads, or nothing if one of them is not a sleeper. They are looked at one by
/// one, so it takes two equal answers in a row to show that all slept at the same time.
std::optional<std::vector<Sleeper>> find_sleepers();
/// The same, but gives running threads a moment, since a runtime's spin before they sleep.
std::optional<std::vector<Sleeper>> await_sleepers();

} // namespace offload::agent::page_watch
