// Traps the host's accesses to chosen bytes, by protecting their pages between API calls.
//
// An access to other bytes of such a page is let through by one single step. A system call would
// fail on such a page instead of trapping, so while a page is shared with the program's other
// data, the thread's system calls are diverted here and made with the page open.
#pragma once

#include "server/agent/checks/model/stamp.h"

#include <csignal>
#include <span>

namespace offload::agent::checks::guard {

constexpr uint64_t page_size = 4096;
constexpr size_t max_ranges = 1024;

struct Range {
    Span bytes;
    Span pages;
    bool allows_reads = false;
    bool shared_page = false; ///< Its pages hold other data too.
};

enum class Verdict : uint8_t { step, allow_reads_of_page, open_page, open_range };
/// Judges an access to a range's bytes by one of the program's threads, in a signal handler.
using Judge = Verdict (*)(uintptr_t address, bool writes, uintptr_t pc);

/// Whether this thread can guard pages that hold other data.
bool can_share_pages();
/// Stages the ranges. `raise` comes last of all, since the caller's own stack may be among them.
void prepare(std::span<const Range> ranges, Judge judge);
/// `handler` sees each SIGSEGV first, and returns whether it has dealt with it.
void look_first(bool (*handler)(const siginfo_t&, mcontext_t&));
void raise();
void lower();
[[nodiscard]] bool shares_pages();
/// Whether some access may have passed unseen since it was raised.
[[nodiscard]] bool has_lapsed();
/// Whether it has had to let pages go, because too many accesses had to be stepped.
[[nodiscard]] bool ran_out_of_steps();

} // namespace offload::agent::checks::guard
