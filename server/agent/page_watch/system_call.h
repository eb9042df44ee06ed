#pragma once

#include "server/agent/page_watch/watcher.h"

#include <array>
#include <csignal>
#include <optional>

namespace offload::agent::page_watch {

/// A system call that the thread was about to make when it got SIGSYS. Nothing here allocates.
class SystemCall {
public:
    SystemCall(const siginfo_t& info, mcontext_t& machine);

    /// Whether the call is known to leave the memory map, the signals and the threads as they are.
    [[nodiscard]] bool is_plain() const;
    /// The futex whose waiters it wakes, if it does nothing else.
    [[nodiscard]] std::optional<uintptr_t> woken_futex() const;
    /// The pages that it unmaps, if it does nothing else.
    [[nodiscard]] std::optional<Span> unmapped() const;
    /// Whether `test` holds for one of the buffers that it fills or sends.
    bool any_buffer(bool (*test)(const Access&)) const;

    /// Makes the thread repeat the call in the program's own code.
    void repeat() const;
    /// Makes the thread repeat the call in `stub`, and then return to the program's code.
    void repeat_at(void (*stub)()) const;

private:
    long number_;
    std::array<uint64_t, 4> arguments_;
    mcontext_t& machine_;
};

} // namespace offload::agent::page_watch
