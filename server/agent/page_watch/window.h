// Watches bytes whose pages also hold data that the program may use.
//
// Protecting such a page would break a correct program in many ways: system calls fail on it, and
// a fault is fatal in a thread or a handler that blocks SIGSEGV. So the pages are protected only
// during a window, in which nothing runs but the ordinary code of one thread:
//
// - Every other thread is asleep, in a way that only a signal or this thread can end.
// - Every system call is trapped first. A harmless one is made with the pages unprotected. Any
//   other closes the window, and is then made as the program wrote it.
// - Every signal that has a handler closes the window, and is then delivered again.
//
// Closing puts back the pages, the handlers and the signal stack, so the program never sees ours.
// An access to a page's other data is let through with a single step.
#pragma once

#include "server/agent/page_watch/watcher.h"
#include "server/base/memory_map.h"

#include <span>
#include <string>

namespace offload::agent::page_watch::window {

struct Range {
    Span bytes;
    bool allows_reads = false;
};

/// Says what the next window of this thread is to watch. The ranges must be in ordinary memory.
/// If `insists`, it opens even where that can break a correct program.
void prepare(std::span<const Range> ranges, Watcher watcher, const MemoryMap& map, bool insists);
/// Opens the window that was prepared, unless it has been closed since. Call this just before
/// returning to the program, because the caller's stack and heap may be on the protected pages.
void open();
/// Any thread may call it.
void close();
[[nodiscard]] bool is_open();

/// Why some accesses passed unseen.
enum class Gap : uint8_t {
    none,
    busy_threads,
    partner,
    blocked_signals,
    unsupported,
    vital_page,
    interrupted,
    too_many_steps,
};
/// Returns the first gap that has occurred since the last call, and clears it.
Gap take_gap();
/// Returns text that can follow the word "because".
std::string describe(Gap gap);

} // namespace offload::agent::page_watch::window
