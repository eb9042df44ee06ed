#include "server/agent/page_watch/driver_pages.h"

#include "server/agent/page_watch/faults.h"
#include "server/agent/page_watch/pages.h"
#include "server/agent/page_watch/signals.h"
#include "server/agent/session/debugger.h"

#include <array>
#include <atomic>
#include <span>

namespace offload::agent::page_watch {

namespace {

/// A signal handler reads the entries while other threads change them, so they are atomics in a
/// fixed array.
struct Entry {
    std::atomic<uintptr_t> begin;
    std::atomic<uintptr_t> end; ///< 0 if the entry is free.
    std::atomic<bool> is_for_host;
};
std::array<Entry, 16384> entries;
std::atomic<size_t> count = 0;
std::atomic<bool> has_overflowed = false;

Claim claim(const siginfo_t& info, ucontext_t& context) {
    if (info.si_code != SEGV_ACCERR) {
        return Claim::none;
    }
    for (const Entry& entry : std::span(entries).first(count)) {
        if (pages_of({entry.begin, entry.end}).holds(reinterpret_cast<uintptr_t>(info.si_addr))) {
            return entry.is_for_host || !is_in_executable(pc_of(context.uc_mcontext))
                       ? Claim::passed
                       : Claim::none;
        }
    }
    return has_overflowed ? Claim::passed : Claim::none;
}

} // namespace

void add_driver_pages(Span bytes, bool is_for_host) {
    if (!debugger::attached()) {
        return;
    }
    const auto used = std::span(entries).first(count);
    const auto index = static_cast<size_t>(
        std::ranges::find_if(used, [](const Entry& entry) { return entry.end == 0; }) -
        used.begin());
    if (index == entries.size()) {
        has_overflowed = true;
        debugger::remark("the program has so many shared allocations that gdb no longer stops when "
                         "it touches a protected page.");
        return;
    }
    entries.at(index).begin = bytes.begin;
    entries.at(index).is_for_host = is_for_host;
    entries.at(index).end = bytes.end;
    count = std::max(count.load(), index + 1);
    expect_driver_faults();
}

void remove_driver_pages(uintptr_t begin) {
    for (Entry& entry : std::span(entries).first(count)) {
        if (entry.begin == begin) {
            entry.end = 0;
        }
    }
}

void expect_driver_faults() {
    if (count > 0) {
        expect_faults(Claimant::driver_pages, claim);
    }
}

} // namespace offload::agent::page_watch
