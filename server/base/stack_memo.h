// Unwinding costs more than a tiny launch, and a loop makes the same calls in every round. So the
// result of a walk is kept, with the words of the stack that decided it. If a later walk starts at
// the same place and those words are unchanged, it would find the same calls.
#pragma once

#include <cstdint>
#include <span>

namespace offload {

/// What the unwinder says about one frame.
struct WalkedFrame {
    uintptr_t pc = 0;
    uintptr_t sp = 0; ///< As it was before this frame made its call.
    uintptr_t bp = 0;
};

// These allocate nothing and never wait, so a signal handler may call them. `start` is the frame
// address of the function that walks, which must keep a frame pointer.

/// Fills in the return addresses of a walk that is remembered, and returns their number or 0.
size_t recall_walk(uintptr_t start, std::span<uintptr_t> addresses);
/// `frames` are those of the walker's callers, innermost first. No signal may have interrupted one.
void remember_walk(uintptr_t start, std::span<const WalkedFrame> frames);

} // namespace offload
